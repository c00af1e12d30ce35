"""What depends on the device: its memory, its number types and its allocator."""
