"""The audit of a spec's data."""

from pydantic import BaseModel

from couple.data.preparing import Prepared


class Audit(BaseModel):
    def warn_or_refuse(self) -> None:
        pass


def audit_of(prepared: Prepared) -> Audit:
    return Audit()
