Smutný král vidí unaveného krále.
Malý pták čeká ve vesnici.
Tety spí v lese.
Muž prodává na zahradě smutného ptáka.
Smutné dívky hledají tři staré tašky.
Unavená žena spí v parku.
Velký pes slyší tři smutné muže.
Prase slyší ve vesnici muže.
Pták vidí ve vesnici mladého kuchaře.
Smutní králové slyší ve vesnici malého kluka.
Dítě prodává smutnou krávu.
Kuchaři kupují v lese ptáka.
Teta čeká na trhu.
Unavený kluk krmí tři černé koně.
Muž hledá na trhu tři malá auta.
Kůň slyší unaveného kluka.
Žena spí ve vesnici.
Malý kluk prodává tři kočky.
Smutná kočka vidí muže.
Král kupuje v parku dva malé ptáky.
Kuchaři kupují v parku tři staré stoly.
Kuchař kupuje malou tašku.
Muž spí na zahradě.
Mladý muž vidí velkého ptáka.
Unavené dítě hledá muže.
Smutní králové slyší v parku krávu.
Mladá teta spí na zahradě.
Mladá teta vidí dvě židle.
Teta kreslí v parku tři židle.
Kráva spí na trhu.
Mladý král krmí velkého koně.
Smutná kočka spí v parku.
Pes vidí tři mladé tety.
Krávy spí ve vesnici.
Mladí muži kreslí tři velké krávy.
Teta slyší dvě krávy.
Unavená dívka kreslí malé dítě.
Starý král slyší dva kluky.
Unavená kočka vidí na zahradě dva stoly.
Unavený muž kupuje smutnou kočku.
Psi čekají v lese.
Muž kreslí na trhu starou židli.
Kuchař hledá dva unavené kluky.
Kuchař slyší na zahradě dva psy.
Kůň hledá dva muže.
Malý pták čeká v lese.
Kluk prodává dva psy.
Smutný kluk krmí černého koně.
Malé dítě prodává tři smutné koně.
Bílé prase čeká na zahradě.
Unavená kráva slyší ve vesnici kluka.
Velcí psi čekají v parku.
Žena čeká ve vesnici.
Smutné tety prodávají dva mladé psy.
Malé dívky slyší bílé prase.
Pes slyší na trhu tři smutné děti.
Unavené dítě kreslí v lese kabát.
Malé děti kreslí na trhu tři krále.
Malé dívky slyší v parku mladého muže.
Unavené tety kupují tři mladé ptáky.
Smutný kuchař kupuje dvě tašky.
Mladý pes hledá velkého koně.
Koně hledají tři unavené dívky.
Tety prodávají smutného ptáka.
Kluci slyší v parku tři psy.
Mladé tety prodávají velkou židli.
Unavené děti krmí dva ptáky.
Král čeká v parku.
Stará žena čeká na zahradě.
Stará kočka spí v parku.
Dívka hledá na zahradě dvě ženy.
Mladá kráva slyší na trhu tři děti.
Kočka vidí tři tety.
Kluk vidí dvě tašky.
Kluk slyší v parku kluka.
Unavení muži hledají ptáka.
Smutné dívky vidí dvě prasata.
Muž prodává ve vesnici dvě červené knihy.
Mladá žena kreslí černou kočku.
Unavená teta kreslí tři prasata.
Smutné dítě kreslí psa.
Muž kreslí dva unavené krále.
Kuchař hledá ve vesnici unaveného ptáka.
Smutní králové kreslí dvě velké kočky.
Kuchař kupuje tři auta.
Kuchař krmí bílou kočku.
Ženy kupují na zahradě dvě černé židle.
Smutná kočka čeká ve vesnici.
Unavení kluci prodávají v parku dvě knihy.
Smutný muž slyší na zahradě krále.
Unavený kuchař krmí ve vesnici tři bílé kočky.
Dívka hledá tři unavené tety.
Smutná dívka kreslí na trhu tři zelené tašky.
Teta hledá dvě bílé tašky.
Muž spí ve vesnici.
Krávy čekají na zahradě.
Kůň vidí tři krále.
Stará teta krmí smutného ptáka.
Smutná dívka čeká ve vesnici.
Unavená žena čeká ve vesnici.
Smutná teta slyší tři unavené ženy.
Kráva čeká na trhu.
Smutné tety krmí ve vesnici tři unavené koně.
Malé dívky čekají na trhu.
Muži kreslí v parku dvě staré ženy.
Kuchař hledá tři bílé židle.
Děti slyší v parku psa.
Velcí ptáci slyší dva psy.
Muž vidí dvě zelené knihy.
Unavená žena kupuje v parku starý kabát.
Mladé prase spí na zahradě.
Bílá kráva hledá na trhu dvě krávy.
Teta vidí na trhu malý kabát.
Malé dítě vidí dva kluky.
Mladý král kupuje na zahradě malý kabát.
Děti kreslí v lese tři bílé stoly.
Unavený král kreslí v lese tři černé tašky.
Stará žena kupuje tři červené kabáty.
Černý pes vidí tři ptáky.
Unavená dívka prodává knihu.
Smutné dívky spí v lese.
Kuchař kreslí tři mladé ptáky.
Koně vidí tři černá auta.
Král krmí smutné prase.
Teta krmí malou kočku.
Mladé ženy prodávají tři červená auta.
Dívka prodává v lese malou tašku.
Kluk prodává tři černé koně.
Dítě vidí starého kuchaře.
Smutné ženy prodávají tři červené stoly.
Mladá teta krmí prase.
Dívky slyší dvě smutné děti.
Kuchaři hledají unaveného ptáka.
Žena krmí tři bílé kočky.
Staří muži hledají unavené dítě.
Unavený muž spí na zahradě.
Muži prodávají červenou tašku.
Tety kreslí malého psa.
Muž čeká v lese.
Králové čekají v parku.
Prase slyší na trhu dvě krávy.
Kluk slyší starého muže.
Kuchař kreslí tři bílé kabáty.
Malé dítě čeká v parku.
Kůň hledá na zahradě tři kluky.
Kluk vidí dvě smutné dívky.
Kluk krmí tři bílá prasata.
Malá dívka prodává tři tašky.
Král spí v lese.
Tety čekají na zahradě.
Unavený kluk čeká na trhu.
Kráva čeká ve vesnici.
Smutné dítě prodává na zahradě dvě bílé židle.
Muž spí v parku.
Černá kočka vidí tři krále.
Dívka prodává v lese tři červené kabáty.
Kočka spí na trhu.
Stará kráva vidí tři kabáty.
Prase slyší dva koně.
Smutný kluk kreslí na trhu kluka.
Smutná teta slyší kluka.
Unavený muž prodává na zahradě koně.
Černá prasata spí v parku.
Stará teta spí ve vesnici.
Staré kočky spí na trhu.
Velký kůň hledá v parku tři kabáty.
Bílí ptáci čekají v parku.
Kluk krmí na zahradě tři kočky.
Kuchař spí na trhu.
Smutný král krmí v parku staré prase.
Dítě prodává dvě židle.
Dívky kreslí na zahradě unavené prase.
Stará teta spí na zahradě.
Teta hledá starého ptáka.
Žena kreslí tři velké kabáty.
Unavení psi vidí unavenou dívku.
Mladý muž slyší dvě malé kočky.
Ptáci slyší v parku psa.
Kluci vidí bílé prase.
Unavený kuchař kreslí tři unavené ženy.
Psi vidí na zahradě malou dívku.
Kluk vidí starého muže.
Koně vidí v parku dva mladé koně.
Kuchaři kreslí v parku tři mladé ženy.
Kuchaři kupují na zahradě dva koně.
Prase hledá na trhu dvě děti.
Mladý muž kupuje na zahradě dvě kočky.
Tety prodávají tři červené stoly.
Černý pes spí v lese.
Starý pes slyší na zahradě koně.
Kočka vidí tři staré stoly.
Smutná žena kupuje dva psy.
Kluk prodává dva velké psy.
Unavený kluk kreslí na trhu tři koně.
Mladé tety vidí prase.
Staré ženy kupují tři auta.
Malý kůň čeká v lese.
Dítě slyší dva psy.
Mladé krávy slyší dítě.
Krávy vidí na zahradě dvě staré kočky.
Král kupuje tři velké ptáky.
Velký pták slyší ve vesnici velkou kočku.
Teta hledá v lese tři knihy.
Psi vidí na trhu tři smutné tety.
Král slyší dvě bílé kočky.
Muž kreslí ve vesnici zelenou tašku.
Černá kráva hledá v lese tři tašky.
Unavené dítě slyší dva bílé ptáky.
Smutné dítě kreslí na trhu starou ženu.
Kuchař slyší mladého muže.
Pták vidí na trhu dvě zelené tašky.
Mladí králové kreslí unavenou dívku.
Muž hledá tři zelené knihy.
Děti kreslí ve vesnici tři velké ptáky.
Král čeká na trhu.
Starý muž slyší tři mladé krále.
Mladý král krmí na zahradě bílého koně.
Smutné dívky spí v parku.
Tety spí ve vesnici.
Tety čekají v parku.
Mladé ženy slyší ve vesnici tři ženy.
Unavené dívky kupují zelený kabát.
Malí psi čekají ve vesnici.
Unavený kluk hledá ve vesnici ptáka.
Mladý muž kreslí dvě smutná prasata.
Pes slyší dvě tety.
Starý kuchař prodává tři prasata.
Dítě čeká v lese.
Muži kreslí na zahradě koně.
Dítě hledá unavenou tetu.
Unavená dívka prodává na trhu koně.
Unavený kuchař kreslí dva mladé muže.
Starý kuchař spí na trhu.
Unavený kluk prodává tři koně.
Unavení kuchaři slyší na trhu malou kočku.
Smutný kuchař krmí na trhu dvě prasata.
Mladé ženy krmí tři malé koně.
Mladí muži krmí tři prasata.
Unavený král kreslí dvě unavené tety.
Smutné dítě kupuje dvě prasata.
Mladé ženy kreslí tři židle.
Kráva hledá dva psy.
Pták spí na zahradě.
Malé kočky slyší malou dívku.
Dívka kreslí ve vesnici smutného kluka.
Kuchař krmí tři psy.
Smutný muž vidí na trhu unavenou dívku.
Černé krávy hledají na zahradě židli.
Král spí v parku.
Mladý muž kreslí kočku.
Mladý kuchař kupuje dva mladé ptáky.
Smutní muži spí na trhu.
Unavená kráva čeká na zahradě.
Smutná dívka prodává v lese ptáka.
Unavené děti vidí dvě velká auta.
Stará žena spí na trhu.
Teta kupuje dvě knihy.
Unavený král krmí tři staré krávy.
Kluk prodává v parku dvě malé krávy.
Bílá kráva vidí na trhu dva psy.
Smutný kluk čeká v lese.
Smutný muž vidí na trhu smutného ptáka.
Králové kupují na trhu tři malá auta.
Mladý muž prodává tři auta.
Ženy čekají na zahradě.
Stará žena krmí v parku smutné prase.
Smutní muži prodávají na trhu starého psa.
Teta krmí mladé prase.
Dívky kupují dvě velká auta.
Pták hledá na trhu tři auta.
Pes spí ve vesnici.
Králové kreslí tři děti.
Kuchaři spí ve vesnici.
Dívky spí na trhu.
Starý muž prodává na trhu dvě krávy.
Smutné dívky kupují stůl.
Pták vidí v lese tři ženy.
Kluk spí na trhu.
Malé dítě slyší mladou ženu.
Tety vidí v lese tři mladé tety.
Dítě kupuje v lese červenou tašku.
Mladé tety prodávají v lese psa.
Kůň slyší tři unavené děti.
Tety kupují velkou židli.
Žena vidí v lese dvě tašky.
Staré ženy krmí dva koně.
Mladý král krmí v parku tři kočky.
Unavení kluci kupují v parku auto.
Unavené dítě prodává dva ptáky.
Staré tety vidí v parku dva malé kluky.
Kuchař spí v lese.
Starý král čeká ve vesnici.
Malý kluk kreslí v lese dva mladé muže.
Dívka kreslí tři mladé krále.
Velká kráva vidí na trhu mladou ženu.
Mladý pes spí v parku.
Tety hledají tři kuchaře.
Stará teta krmí ve vesnici malé prase.
Mladí králové kupují malý kabát.
Dívka krmí tři velké krávy.
Staré tety kreslí ve vesnici dva ptáky.
Mladý pes slyší tři kluky.
Teta krmí ve vesnici černého ptáka.
Prase slyší v lese dva mladé krále.
Smutný muž prodává černou krávu.
Unavený král kreslí starého krále.
Smutní muži slyší malého ptáka.
Kluci hledají v lese tři kabáty.
Velcí koně spí v lese.
Dívka prodává dva kabáty.
Unavený kuchař vidí malého psa.
Malé děti krmí dva ptáky.
Starý muž spí v parku.
Kluci čekají na trhu.
Kůň hledá na zahradě tři prasata.
Unavený pták vidí na zahradě tři kabáty.
Král vidí tři muže.
Dívka hledá tři ptáky.
Unavená žena kupuje ve vesnici dvě tašky.
Starý muž hledá malou dívku.
Unavení kluci kupují koně.
Unavený král slyší na zahradě malou krávu.
Starý pták slyší v parku dvě krávy.
Stará teta kreslí mladou ženu.
Malý pes čeká ve vesnici.
Unavený kluk kupuje v lese kočku.
Malý kluk čeká na trhu.
Stará žena slyší ve vesnici mladého ptáka.
Smutní kuchaři kupují tři černé knihy.
Děti hledají na trhu dva koně.
Mladá teta krmí malou krávu.
Krávy vidí tři prasata.
Smutné dítě krmí v parku krávu.
Kuchaři slyší v lese koně.
Králové krmí tři bílé koně.
Dítě kreslí černou tašku.
Prasata hledají starého koně.
Dítě hledá v lese tři velká auta.
Smutní kluci čekají na zahradě.
Kluci kreslí dva malé psy.
Dítě krmí mladou krávu.
Unavení kluci spí na zahradě.
Starý kůň čeká na trhu.
Mladá kráva vidí bílé auto.
Bílý pes hledá dvě židle.
Malé prase vidí bílé auto.
Bílý pes spí na trhu.
Černá prasata vidí na trhu dvě krávy.
Unavené tety prodávají kabát.
Mladí králové kupují ve vesnici dvě unavené krávy.
Smutná žena prodává na trhu dvě tašky.
Velké prase čeká na zahradě.
Král prodává na trhu smutnou kočku.
Unavený kuchař kupuje dvě zelená auta.
Muž krmí starou kočku.
Bílé kočky slyší velkého psa.
Mladý král spí na zahradě.
Kůň čeká na trhu.
Dívka čeká v parku.
Unavený kuchař čeká ve vesnici.
Tety hledají tři kluky.
Kůň čeká na zahradě.
Unavená dívka spí v lese.
Unavená teta hledá tři auta.
Král vidí dva kuchaře.
Psi spí v parku.
Kluk prodává tři krávy.
Teta spí v parku.
Malý kluk krmí na zahradě velkého koně.
Kuchaři slyší dvě děti.
Malý kluk kupuje dvě černé krávy.
Malý kluk krmí bílého ptáka.
Mladý kuchař spí v lese.
Černí psi vidí dítě.
Dívky krmí černého koně.
Prase čeká na zahradě.
Mladý král spí v parku.
Kluk kupuje v parku smutnou kočku.
Stará kráva hledá tři koně.
Unavená žena kupuje v parku malého ptáka.
Smutná teta čeká v parku.
Dítě slyší v lese tři kočky.
Teta kreslí tři malé tašky.
Malý pes spí na trhu.
Mladá teta kupuje malou kočku.
Děti prodávají v lese dva staré ptáky.
Unavený muž čeká na trhu.
Mladí muži hledají kluka.
Králové kreslí tři staré ženy.
Kuchař prodává dvě židle.
Teta prodává v parku dva unavené psy.
Králové kupují na zahradě tři staré knihy.
Teta vidí tři kluky.
Kočka spí v parku.
Kuchař prodává dva smutné koně.
Psi čekají ve vesnici.
Velký pták slyší černou krávu.
Unavené dítě spí v lese.
Dítě čeká na zahradě.
Král kreslí tři unavené děti.
Král krmí na zahradě tři kočky.
Kůň vidí v parku muže.
Staré tety slyší unaveného krále.
Malý kluk prodává dvě zelená auta.
Kuchaři kupují dva stoly.
Malé dítě prodává velkou židli.
Dítě krmí dvě smutné kočky.
Mladé prase slyší tři kočky.
Unavené ženy krmí tři černé psy.
Králové kupují černé auto.
Malý kůň slyší tři smutné děti.
Teta kupuje v lese malého psa.
Muži kupují tři staré koně.
Malé dítě spí na trhu.
Prase spí ve vesnici.
Děti kupují dva stoly.
Unavená žena kreslí na trhu dva kluky.
Mladé ženy kreslí dvě ženy.
Stará kočka vidí stůl.
Velký kůň čeká na zahradě.
Smutný kluk krmí dvě unavené krávy.
Unavená žena kupuje na zahradě tři smutné kočky.
Dívka vidí v parku tašku.
Unavený kluk prodává smutné prase.
Starý muž prodává ve vesnici tři staré ptáky.
Kůň čeká v lese.
Smutná kočka hledá malého koně.
Mladé prase čeká v parku.
Černý kůň hledá mladou tetu.
Smutné dítě čeká na zahradě.
Kůň spí v lese.
Bílý kůň spí na zahradě.
Ženy kreslí unavenou ženu.
Unavená teta kupuje tři staré knihy.
Pták vidí tři dívky.
Unavená žena prodává stůl.
Kuchaři krmí ve vesnici černého ptáka.
Smutné ženy prodávají psa.
Staré tety krmí dvě krávy.
Teta krmí ve vesnici tři smutné koně.
Kluk prodává v parku dvě malé tašky.
Dívka hledá na zahradě dvě zelené tašky.
Unavení ptáci hledají dva smutné muže.
Unavený kluk slyší v lese tři ženy.
Smutná žena krmí na zahradě psa.
Kráva hledá malého ptáka.
Malý pták spí v parku.
Kočka spí na zahradě.
Děti krmí v lese kočku.
Teta krmí v lese tři prasata.
Kluk kupuje dvě auta.
Černí ptáci vidí koně.
Stará teta prodává psa.
Mladí muži kupují kabát.
Kočka hledá v parku dva ptáky.
Kluk čeká na trhu.
Kuchař vidí ve vesnici dvě smutné krávy.
Smutný kůň spí v parku.
Ženy hledají starou tetu.
Králové slyší dva staré ptáky.
Dívky krmí tři staré ptáky.
Pes čeká na trhu.
Dívka prodává ve vesnici tři tašky.
Černé prase vidí smutnou tetu.
Pes vidí dvě bílé židle.
Staré prase hledá na zahradě tři tety.
Unavený kuchař čeká v parku.
Kočka vidí smutného muže.
Unavený muž vidí tři psy.
Prasata slyší dvě staré kočky.
Králové slyší dvě kočky.
Unavené prase spí v lese.
Staří kuchaři spí v parku.
Smutní králové kupují černého psa.
Dítě slyší na zahradě unavené prase.
Unavený král čeká na trhu.
Dívky kupují v parku prase.
Unavený muž hledá tři staré kuchaře.
Malý kluk kupuje v lese prase.
Kuchaři čekají ve vesnici.
Stará žena krmí malou krávu.
Dívka prodává červenou tašku.
Dívky prodávají dva staré ptáky.
Unavený muž vidí na zahradě dva smutné kluky.
Dítě krmí černého psa.
Unavená teta kreslí v parku dítě.
Kuchaři čekají na trhu.
Smutné ženy spí v parku.
Unavená teta krmí dva mladé psy.
Unavení ptáci čekají ve vesnici.
Kočka hledá ve vesnici tři tašky.
Smutní kluci hledají tři kočky.
Velcí ptáci čekají v parku.
Stará žena prodává v parku ptáka.
Unavené ženy čekají v lese.
Unavené dítě čeká v lese.
Unavené dítě kupuje na zahradě smutného ptáka.
Unavení kluci hledají tři krávy.
Smutný muž kreslí na zahradě dva kluky.
Dítě kreslí dvě prasata.
Malé dítě čeká v lese.
Malé kočky slyší dvě malé krávy.
Kluk spí v parku.
Stará žena kupuje knihu.
Králové krmí v lese dvě velké krávy.
Smutné dívky kreslí v lese dvě knihy.
Dítě krmí tři ptáky.
Kuchaři prodávají starou knihu.
Muži krmí dvě kočky.
Prase vidí ve vesnici tři malé tašky.
Bílé krávy spí v lese.
Mladí muži krmí krávu.
Muži čekají na trhu.
Žena krmí dvě velké krávy.
Smutný kluk vidí v lese velkou židli.
Malá dívka spí ve vesnici.
Děti kreslí na trhu starého ptáka.
Králové kreslí ve vesnici dvě kočky.
Unavené dítě krmí na trhu tři malé krávy.
Unavený kluk spí v parku.
Kuchař prodává dva ptáky.
Kočka čeká na zahradě.
Král vidí na zahradě starou tetu.
Žena prodává ve vesnici dva unavené koně.
Smutní králové krmí ve vesnici tři černé kočky.
Unavená kočka vidí dva staré kuchaře.
Muž čeká v parku.
Unavená žena prodává na zahradě starou tašku.
Smutný kluk krmí tři psy.
Kráva čeká v lese.
Smutná žena spí na zahradě.
Unavení kluci kupují tři zelené kabáty.
Malý pták hledá tři ptáky.
Dítě hledá tři ptáky.
Smutný kuchař slyší na zahradě tři ženy.
Unavený pes slyší na trhu krále.
Unavený kuchař prodává dvě kočky.
Smutná dívka krmí tři unavené kočky.
Muž prodává v lese tři ptáky.
Děti krmí na trhu dvě prasata.
Malý kluk hledá knihu.
Smutný kuchař čeká v parku.
Tety krmí na zahradě dva malé koně.
Prase hledá ve vesnici tři ženy.
Dívka krmí tři bílé krávy.
Smutní koně slyší na zahradě smutnou tetu.
Pes čeká v parku.
Mladá teta čeká na zahradě.
Dívka krmí na zahradě malé prase.
Kuchař čeká ve vesnici.
Dívka prodává ve vesnici červené auto.
Smutné dítě kreslí v lese tři unavené kuchaře.
Unavení kuchaři krmí v lese tři ptáky.
Mladí kuchaři vidí dva zelené kabáty.
Malí ptáci spí v parku.
Smutní muži kupují v lese velkého ptáka.
Žena vidí v lese dva malé koně.
Bílý pes čeká na zahradě.
Dívky čekají v parku.
Pták slyší tři bílá prasata.
Staré ženy prodávají knihu.
Smutná žena krmí na zahradě krávu.
Mladé tety vidí ve vesnici stůl.
Teta kreslí v lese psa.
Unavená dívka hledá bílou krávu.
Koně vidí tři unavené muže.
Dítě spí v parku.
Unavené dítě krmí dva koně.
Muži prodávají ve vesnici tři smutné kočky.
Muž prodává v lese tři smutná prasata.
Velká kráva slyší psa.
Unavený král vidí dva koně.
Děti krmí v lese ptáka.
Žena prodává tři staré kabáty.
Kočky spí ve vesnici.
Unavení kluci čekají ve vesnici.
Král kupuje tři knihy.
Dívky krmí ve vesnici tři velké krávy.
Muži vidí starou ženu.
Kůň hledá dvě dívky.
Prase hledá ve vesnici knihu.
Kluk slyší na zahradě prase.
Smutné tety krmí dva malé psy.
Koně hledají tři knihy.
Dítě kreslí smutnou tetu.
Smutná teta spí na zahradě.
Mladá teta krmí kočku.
Kuchaři čekají na zahradě.
Kluci kreslí na trhu dvě mladé kočky.
Mladý král čeká na zahradě.
Unavený král čeká ve vesnici.
Dítě hledá v parku dvě děti.
Unavené dítě kupuje dvě velké knihy.
Mladé krávy spí v lese.
Mladá teta krmí velkého psa.
Černá kočka hledá na trhu dvě židle.
Muži slyší v lese velkého psa.
Muž prodává v parku tři židle.
Smutné tety krmí černé prase.
Žena prodává na trhu dvě černé židle.
Mladý kůň čeká na zahradě.
Unavení kluci prodávají v parku smutné prase.
Smutná žena kreslí dva unavené kluky.
Unavené tety kupují na zahradě mladého ptáka.
Unavení králové hledají v lese tři knihy.
Stará teta prodává tři unavené psy.
Dítě slyší ve vesnici tři staré krále.
Malý kluk kreslí tři dívky.
Unavení kuchaři prodávají v lese zelenou tašku.
Malé dívky slyší starou ženu.
Král kreslí v lese dítě.
Unavení králové krmí dva koně.
Stará teta kreslí dva unavené kuchaře.
Smutný kuchař čeká na zahradě.
Unavený král spí v lese.
Smutný kluk prodává stůl.
Starý muž kreslí židli.
Černí psi hledají tři muže.
Smutné dívky slyší v lese mladého ptáka.
Starý kuchař čeká v parku.
Malé dítě čeká ve vesnici.
Staří ptáci vidí muže.
Černý pes vidí na trhu kuchaře.
Teta kupuje dva ptáky.
Žena čeká v lese.
Žena kupuje na trhu dvě knihy.
Smutní kluci prodávají tři velká prasata.
Kluci spí v parku.
Mladý muž vidí na zahradě dvě židle.
Král čeká ve vesnici.
Unavený muž kreslí smutného kuchaře.
Bílý pták spí ve vesnici.
Král kreslí černou židli.
Dívky kupují dvě auta.
Koně slyší malého psa.
Muži čekají na zahradě.
Malá dívka kreslí tři tety.
Kluk kreslí dvě krávy.
Unavení králové hledají v lese dítě.
Mladé prase čeká v lese.
Kuchař slyší na zahradě dva unavené kuchaře.
Malé děti kreslí dva unavené kuchaře.
Smutné děti hledají na zahradě krále.
Smutné tety krmí v parku tři mladé koně.
Žena krmí v lese smutnou krávu.
Černé prase vidí židli.
Mladí králové vidí dva stoly.
Dívky slyší na trhu staré prase.
Smutná dívka slyší smutného ptáka.
Dítě kreslí černé prase.
Teta kreslí tři velké krávy.
Prasata vidí na zahradě kočku.
Kuchař krmí dvě černé kočky.
Unavená dívka kreslí kuchaře.
Dítě slyší ve vesnici tři ptáky.
Mladé prase vidí knihu.
Smutná dívka kreslí ve vesnici auto.
Mladá teta hledá mladého muže.
Mladí kuchaři kupují na zahradě tašku.
Dítě kreslí dva velké ptáky.
Unavení muži kreslí na zahradě tři staré ženy.
Smutné dítě hledá na trhu kluka.
Dívka čeká na zahradě.
Žena krmí na trhu prase.
Král čeká na zahradě.
Smutný kluk spí v parku.
Unavený muž prodává na zahradě tři mladé psy.
Unavený kluk kreslí na trhu dva kluky.
Kuchař krmí tři černé ptáky.
Dítě kreslí ve vesnici tři auta.
Velký pes hledá malého psa.
Dítě kupuje tři prasata.
Kluk prodává na zahradě dva černé kabáty.
Kuchař vidí ve vesnici židli.
Unavené prase slyší kuchaře.
Teta hledá na zahradě dítě.
Král krmí dva ptáky.
Kráva slyší v lese smutného psa.
Velký pták hledá v lese psa.
Dívky vidí na zahradě smutného krále.
Unavená dívka čeká v lese.
Mladý kuchař prodává ve vesnici malý stůl.
Král vidí v lese kabát.
Starý muž kreslí v parku tři unavené kuchaře.
Žena prodává v parku starou knihu.
Teta slyší na zahradě smutného ptáka.
Mladí kuchaři slyší smutného muže.
Prase hledá v parku tetu.
Unavená teta spí v lese.
Pes čeká v lese.
Kluci kreslí velký kabát.
Dítě slyší v parku mladého krále.
Mladí ptáci slyší v parku tři prasata.
Mladý král prodává tašku.
Unavený král spí na zahradě.
Stará žena krmí bílou krávu.
Starý muž kreslí unaveného krále.
Pes slyší bílé prase.
Pes hledá na trhu tři psy.
Teta kreslí v parku tři staré tety.
Dívky kreslí ve vesnici dvě velká auta.
Dívka hledá velké auto.
Muži kreslí velkou kočku.
Kluci kreslí tři psy.
Malá kočka čeká na zahradě.
Starý pes slyší dva koně.
Smutná kočka vidí na zahradě tři staré muže.
Děti slyší ve vesnici tři mladé tety.
Teta kupuje na trhu dva červené kabáty.
Pták vidí tři krávy.
Staré ženy slyší tři staré tety.
Unavený muž krmí v parku velké prase.
Unavené dítě kupuje tři kabáty.
Staré ženy prodávají v parku dvě červené židle.
Unavený král slyší na trhu dvě ženy.
Unavené kočky hledají v lese dvě dívky.
Žena kreslí na zahradě tři kluky.
Malí kluci krmí unaveného koně.
Kočky čekají na trhu.
Dítě krmí starého psa.
Kluk slyší tři dívky.
Děti kupují dvě stará prasata.
Dívka vidí velké auto.
Kluk kreslí dva unavené muže.
Dívka vidí na zahradě velkou židli.
Muži čekají v lese.
Smutný král prodává tři tašky.
Smutný kuchař spí v parku.
Malé dítě prodává smutnou krávu.
Psi vidí mladého koně.
Mladý král krmí na zahradě koně.
Kočka vidí dvě knihy.
Starý kuchař prodává bílou krávu.
Bílé prase slyší starého psa.
Mladý muž kupuje tři bílé koně.
Kluk spí ve vesnici.
Staré tety slyší dvě malé děti.
Malí kluci slyší mladou tetu.
Unavené ženy kreslí v lese kočku.
Smutná dívka prodává v parku červenou knihu.
Pes vidí dvě auta.
Kůň hledá černého ptáka.
Teta spí na zahradě.
Mladí koně spí na trhu.
Teta krmí dvě prasata.
Mladá kráva čeká v parku.
Teta kupuje dvě bílé židle.
Malá dívka kreslí na zahradě dva krále.
Unavený kůň spí ve vesnici.
Smutní kluci krmí dva velké psy.
Starý král kreslí dvě unavené ženy.
Muž čeká ve vesnici.
Unavený kůň spí na zahradě.
Smutní králové kupují na trhu malou židli.
Unavené dítě kreslí ve vesnici tři mladé kuchaře.
Králové spí na zahradě.
Malé dívky slyší v lese unaveného kluka.
Dítě kupuje zelený kabát.
Prase hledá dva unavené kluky.
Dítě spí na trhu.
Smutná teta vidí tři malé krávy.
Dívka slyší tři smutné muže.
Černé kočky slyší tři dívky.
Smutný kluk slyší mladého kuchaře.
Žena kreslí tři kabáty.
Unavení králové kreslí na trhu unaveného kluka.
Mladý kuchař krmí tři černá prasata.
Malá kráva vidí dvě kočky.
Tety krmí na trhu tři krávy.
Smutná dívka kreslí dvě děti.
Kluk prodává v parku dvě kočky.
Kluk kreslí dvě staré tašky.
Velcí koně spí ve vesnici.
Malé dívky čekají ve vesnici.
Ptáci slyší dvě děti.
Unavené dítě kreslí bílého koně.
Černá kočka vidí psa.
Pes vidí v lese dva psy.
Mladé krávy vidí židli.
Malé dívky spí v parku.
Smutná dívka kreslí krále.
Kočka vidí dvě bílá prasata.
Král kupuje tři koně.
Velcí ptáci slyší prase.
Unavený muž prodává na trhu unaveného ptáka.
Žena čeká na zahradě.
Smutná dívka kupuje na zahradě unavenou krávu.
Mladý muž kreslí v lese smutnou krávu.
Pták slyší na zahradě prase.
Smutné děti krmí tři ptáky.
Mladá žena kupuje dvě bílá auta.
Malá dívka čeká ve vesnici.
Kůň vidí v lese krávu.
Dítě vidí v parku psa.
Ženy prodávají tři kočky.
Teta prodává v parku tři kočky.
Malé dívky slyší dva mladé muže.
Smutní králové krmí na trhu koně.
Kluk hledá na zahradě tři malé knihy.
Kuchař krmí černé prase.
Unavené dívky krmí na trhu smutnou krávu.
Mladý muž kreslí stůl.
Staří muži krmí ve vesnici tři ptáky.
Mladé tety prodávají ptáka.
Kluk kreslí na trhu velkého ptáka.
Malá dívka kreslí tři muže.
Unavený král hledá na trhu tři stoly.
Mladý kuchař vidí ve vesnici tři tašky.
Král spí na trhu.
Kluk čeká v parku.
Děti hledají černou krávu.
Smutní muži hledají malé dítě.
Unavená dívka čeká na trhu.
Kluk kreslí v lese dva bílé kabáty.
Žena vidí ve vesnici tři muže.
Tety kupují na zahradě černou tašku.
Krávy vidí dvě mladé ženy.
Prase spí na zahradě.
Unavený muž prodává na trhu černý kabát.
Smutný muž hledá v lese dva psy.
Mladé tety prodávají dva smutné koně.
Starý král krmí na trhu smutnou krávu.
Mladý muž prodává v parku kabát.
Kluk prodává v parku dva bílé psy.
Kočky hledají tři bílé židle.
Starý pták spí ve vesnici.
Dítě kupuje červenou židli.
Unavený kluk kreslí černou knihu.
Smutný kluk čeká na zahradě.
Kuchař čeká na trhu.
Smutná kráva slyší ve vesnici tři mladé muže.
Unavené dítě krmí v lese tři ptáky.
Staré tety krmí tři koně.
Muž hledá ve vesnici tři ptáky.
Malý kluk spí ve vesnici.
Smutní koně slyší prase.
Prase hledá malé dítě.
Mladé tety kupují v parku židli.
Unavená dívka krmí starou kočku.
Starý kuchař prodává na trhu psa.
Muži prodávají tři bílé koně.
Smutná dívka kreslí dvě tašky.
Smutné dítě kupuje na trhu tři staré kabáty.
Mladá teta čeká na trhu.
Malí kluci kreslí kočku.
Smutný muž kupuje v parku tři malá prasata.
Ženy vidí červený kabát.
Unavené dítě prodává auto.
Stará teta čeká v lese.
Smutné ženy krmí v lese dvě prasata.
Smutný kluk kupuje knihu.
Muž vidí v parku dva unavené muže.
Kůň vidí smutnou ženu.
Bílý pes hledá dívku.
Král kupuje velkou židli.
Krávy hledají na trhu mladého muže.
Starý kuchař krmí dvě malé kočky.
Staří kuchaři čekají v parku.
Žena kupuje dvě černé kočky.
Unavená dívka krmí na zahradě psa.
Mladé ženy kupují knihu.
Unavené dítě vidí ve vesnici malý kabát.
Unavení psi hledají tři velké židle.
Krávy čekají v parku.
Král prodává na trhu dvě krávy.
Pták čeká v parku.
Muži vidí tři kočky.
Staří kuchaři vidí v lese tři unavené dívky.
Malí kluci prodávají v parku tři krávy.
Mladý král spí na trhu.
Teta kupuje tři staré kočky.
Dítě kreslí tři krávy.
Mladá teta kreslí tašku.
Kráva hledá dvě prasata.
Kuchaři kreslí dvě krávy.
Smutný kluk krmí unavenou kočku.
Kuchař kreslí starého psa.
Dítě prodává tři tašky.
Pes hledá velké auto.
Smutná dívka vidí tři ženy.
Malá dívka kreslí v lese dva kluky.
Mladý král kreslí v parku kočku.
Dítě krmí na zahradě velké prase.
Unavené dítě kupuje ve vesnici tašku.
Ženy kupují unaveného ptáka.
Bílé kočky spí na trhu.
Kluk prodává smutnou kočku.
Starý muž spí v lese.
Smutné prase slyší tři malé kluky.
Černí ptáci slyší na zahradě dva smutné krále.
Malá dívka slyší dva smutné krále.
Malá dívka krmí v parku velkou kočku.
Mladá žena kreslí v parku tři malé krávy.
Unavený pták vidí auto.
Kuchaři prodávají ve vesnici červené auto.
Kuchaři krmí v lese malého psa.
Kuchař kupuje v lese dva psy.
Unavená žena slyší velkou krávu.
Černá kočka vidí dvě kočky.
Mladí kuchaři kupují ptáka.
Kluci krmí na zahradě tři koně.
Unavená teta kreslí černou židli.
Staré ženy prodávají kočku.
Tety prodávají smutného koně.
Král prodává na zahradě kočku.
Dítě vidí tři smutné ženy.
Žena hledá unavené dítě.
Kuchař vidí ve vesnici tři velké krávy.
Muž prodává dvě malá prasata.
Velký kůň vidí muže.
Mladá teta hledá zelenou židli.
Smutné děti kreslí v parku tři stoly.
Kůň slyší na trhu dvě smutné děti.
Unavená kráva čeká na trhu.
Malé děti krmí krávu.
Mladý kuchař kreslí dva mladé ptáky.
Kluk slyší v parku dva černé ptáky.
Pták čeká ve vesnici.
Kuchař slyší dva unavené muže.
Kočka hledá na zahradě krávu.
Smutné dívky vidí na zahradě dívku.
Žena spí v parku.
Mladí ptáci spí v lese.
Smutný kuchař kupuje v lese dvě staré židle.
Král hledá starého krále.
Černí koně čekají na zahradě.
Unavené dítě krmí v parku tři kočky.
Žena prodává dvě černá prasata.
Mladý král čeká v parku.
Mladý král kupuje červenou knihu.
Starý kůň hledá židli.
Smutní králové kreslí na trhu dítě.
Muži hledají v lese unaveného psa.
Dítě prodává v parku dvě velké knihy.
Muž prodává mladého psa.
Dívky čekají v lese.
Děti kupují tři ptáky.
Žena spí v lese.
Králové hledají na trhu koně.
Dítě prodává tři velké kabáty.
Krávy hledají v parku ptáka.
Kluci kupují smutnou krávu.
Kůň hledá na zahradě dva malé koně.
Smutné dívky spí na zahradě.
Mladý král kreslí tři tašky.
Koně čekají ve vesnici.
Smutné děti kupují ve vesnici malou kočku.
Malé krávy vidí na trhu tři krávy.
Teta krmí v lese ptáka.
Bílá kočka čeká na trhu.
Unavený král vidí tetu.
Smutné prase slyší smutného psa.
Unavené dítě slyší v lese ženu.
Smutné dívky prodávají malou knihu.
Smutný kuchař krmí v lese dvě smutné kočky.
Teta vidí mladou ženu.
Mladý pták hledá tři kabáty.
Prasata spí na zahradě.
Mladé tety prodávají bílou židli.
Smutný kluk krmí ve vesnici dva mladé ptáky.
Stará žena prodává kabát.
Unavené dítě spí na zahradě.
Mladá žena čeká v lese.
Malý kluk vidí tři dívky.
Děti kupují na zahradě kabát.
Velký kůň spí v parku.
Kočka čeká v parku.
Unavené dítě kreslí ve vesnici muže.
Malá kočka slyší prase.
Muž kreslí zelenou knihu.
Bílý kůň spí na trhu.
Unavený muž slyší tři smutné ženy.
Starý pták spí v parku.
Staré prase hledá dvě malé děti.
Král vidí ve vesnici tři psy.
Unavená teta vidí na zahradě dva koně.
Kuchaři kreslí na trhu mladou tetu.
Bílé kočky čekají v parku.
Smutná kráva čeká na zahradě.
Smutné dítě prodává prase.
Smutní muži kupují v lese koně.
Dívka kreslí na zahradě tři staré tety.
Král slyší na zahradě tři unavené dívky.
Mladá kráva spí na zahradě.
Unavený muž kupuje na trhu tři malé ptáky.
Unavení králové krmí tři krávy.
Unavený kluk kupuje prase.
Černý pták čeká na zahradě.
Dítě hledá tři malá auta.
Starý kuchař kupuje ptáka.
Muž krmí na zahradě psa.
Dítě slyší tři dívky.
Dítě spí ve vesnici.
Kluci krmí tři velké krávy.
Ženy krmí ve vesnici prase.
Bílý pes spí ve vesnici.
Unavení muži spí v lese.
Unavené dívky čekají v lese.
Kočky vidí dvě ženy.
Žena čeká v parku.
Smutní kuchaři slyší na zahradě velkou krávu.
Dítě kupuje v lese dva bílé koně.
Unavení kuchaři krmí ve vesnici dvě mladé krávy.
Dívky kreslí v lese starý stůl.
Smutná teta slyší dvě černé krávy.
Unavení psi čekají ve vesnici.
Děti slyší mladou kočku.
Unavený muž kreslí tři krávy.
Muži prodávají dvě malá prasata.
Mladý kuchař prodává mladé prase.
Unavení kuchaři vidí tašku.
Králové vidí mladého koně.
Ptáci vidí tři mladé ženy.
Teta hledá ve vesnici dva kluky.
Starý muž prodává na trhu tři prasata.
Smutný pes slyší v parku smutného kluka.
Teta čeká v lese.
Unavené dítě spí v parku.
Dítě kreslí ve vesnici prase.
Dítě kreslí tři muže.
Dívka krmí dvě bílá prasata.
Mladé tety hledají velkou kočku.
Smutný muž slyší ve vesnici tři krále.
Unavený pták spí v lese.
Unavené dívky prodávají dva kabáty.
Unavené krávy spí na zahradě.
Dívka kreslí v parku dva ptáky.
Velká kráva slyší starého muže.
Pták čeká na zahradě.
Kuchaři spí v lese.
Unavená prasata slyší v lese černou krávu.
Malé dítě hledá tři tašky.
Starý kuchař spí v lese.
Mladý muž vidí mladého muže.
Unavený muž kupuje na zahradě židli.
Smutní kluci prodávají na trhu tři prasata.
Malý kluk kreslí v parku dívku.
Mladá kočka čeká na trhu.
Dívky prodávají velké auto.
Mladý král vidí tři bílé krávy.
Dítě hledá dvě malé tašky.
Starý muž krmí ptáka.
Kluk prodává na trhu dva unavené ptáky.
Smutná žena kupuje dvě krávy.
Žena prodává v lese unaveného ptáka.
Unavený král hledá tři mladá prasata.
Smutní kuchaři kreslí prase.
Děti hledají tři unavené ženy.
Smutný kluk prodává tři židle.
Unavené ženy vidí koně.
Kočky čekají ve vesnici.
Teta spí ve vesnici.
Smutná teta krmí na trhu velkého koně.
Králové kreslí malé dítě.
Koně hledají bílou tašku.
Unavené dítě spí na trhu.
Kočka slyší velkého psa.
Muži prodávají v parku kabát.
Muž krmí černého psa.
Unavené tety kreslí ve vesnici dvě tašky.
Kráva slyší tři kluky.
Teta slyší tři malé dívky.
Dívka hledá tři unavené kluky.
Psi slyší tři unavené tety.
Teta kreslí v lese dva mladé muže.
Dítě krmí dvě prasata.
Kočka čeká na trhu.
Tety kreslí na trhu tři kluky.
Stará žena kupuje starou kočku.
Malá kráva čeká v lese.
Teta slyší tři unavené muže.
Staří králové slyší tři dívky.
Teta krmí tři krávy.
Smutný kluk spí v lese.
Dívka kreslí dvě tašky.
Unavené tety čekají na zahradě.
Malé děti čekají na zahradě.
Králové kreslí dvě staré knihy.
Staré ženy kupují v lese tašku.
Kuchaři vidí dva malé psy.
Starý pes hledá prase.
Unavené dítě kreslí knihu.
Dívka čeká ve vesnici.
Mladý kuchař kupuje dvě knihy.
Smutní králové kreslí kabát.
Ptáci vidí v lese velkou kočku.
Unavená žena kupuje tři psy.
Unavený pes vidí tetu.
Mladá teta prodává na zahradě tři prasata.
Králové slyší dvě mladé ženy.
Ženy krmí tři černé koně.
Kráva hledá na zahradě velké prase.
Unavený král vidí tři prasata.
Dívky spí v lese.
Unavená teta prodává kabát.
Koně hledají tři psy.
Malí kluci kupují starého psa.
Mladá teta slyší na zahradě dvě tety.
Mladá prasata slyší tři ptáky.
Dítě hledá v parku dvě tety.
Bílá prasata slyší dvě mladé tety.
Dítě vidí v parku stůl.
Mladí ptáci hledají unavenou tetu.
Kluk prodává starou židli.
Smutný král krmí dvě černé kočky.
Starý muž vidí dva unavené krále.
Malé prase spí v parku.
Smutné dítě kupuje v parku tři malé stoly.
Smutný kuchař kupuje v lese tři bílé kabáty.
Dívky vidí tři židle.
Unavené dítě kupuje tři zelené tašky.
Černý pes spí na zahradě.
Kluk krmí v lese koně.
Dívka slyší v parku smutnou dívku.
Tety slyší v parku unavenou dívku.
Muž vidí v parku unaveného ptáka.
Smutná žena prodává dvě auta.
Psi čekají na zahradě.
Velká kráva spí v lese.
Unavení králové kreslí v parku dva muže.
Velký pták čeká v lese.
Králové krmí tři černé psy.
Unavení králové krmí tři velká prasata.
Kuchaři spí na trhu.
Dívka krmí v parku tři černé koně.
Žena kreslí dvě mladé krávy.
Unavení kluci kreslí na trhu dva malé psy.
Tety kreslí tři kočky.
Dívka krmí ve vesnici starého ptáka.
Unavená kráva vidí ptáka.
Unavený kůň hledá dva koně.
Unavený muž krmí krávu.
Malá kočka slyší v lese tři staré muže.
Unavené dívky kupují na zahradě dvě auta.
Kluk kreslí na zahradě tři červené židle.
Starý kuchař krmí dvě černá prasata.
Malé dítě krmí dvě mladá prasata.
Unavený král slyší ptáka.
Smutné prase vidí dva kuchaře.
Mladá teta čeká v parku.
Malý kluk krmí v lese dva ptáky.
Děti krmí dvě krávy.
Dítě slyší tři muže.
Dívka prodává mladou kočku.
Černá kočka hledá v lese tři krávy.
Unavený kluk kreslí ve vesnici malé dítě.
Smutná dívka slyší na zahradě dva psy.
Mladí muži krmí mladého koně.
Mladý muž hledá koně.
Žena slyší tři ptáky.
Kuchař prodává v parku starý kabát.
Dívky vidí ve vesnici dva koně.
Pták slyší na trhu psa.
Staré prase čeká na trhu.
Smutní králové krmí bílého koně.
Unavený kluk krmí na trhu smutné prase.
Dítě vidí v parku smutného kluka.
Dívka prodává tři unavené ptáky.
Unavený kuchař spí ve vesnici.
Dívka slyší dvě kočky.
Unavené kočky hledají tři malé knihy.
Králové prodávají v parku velkou tašku.
Kráva hledá tři mladé muže.
Mladý král vidí ve vesnici tři krále.
Unavená teta kupuje ve vesnici černé auto.
Žena kupuje tři stará auta.
Ženy kreslí na trhu tři malé kočky.
Unavená žena krmí v lese dvě krávy.
Smutní kuchaři krmí staré prase.
Smutný kuchař prodává auto.
Unavený král kupuje ve vesnici tři ptáky.
Dítě slyší v parku tři koně.
Žena vidí na trhu mladého kuchaře.
Král hledá na trhu tři staré krále.
Kluci vidí dva kabáty.
Král slyší na zahradě dvě dívky.
Teta kreslí na zahradě dvě unavené ženy.
Smutní muži krmí dvě unavené krávy.
Smutná dívka čeká na trhu.
Smutné dítě kupuje v lese dvě krávy.
Žena kupuje dvě zelené tašky.
Smutné tety kupují v lese psa.
Děti spí ve vesnici.
Stará žena krmí dva velké ptáky.
Kráva slyší v lese dva unavené muže.
Unavený muž kreslí ve vesnici malou krávu.
Unavené dítě kreslí na zahradě dva velké ptáky.
Smutná žena čeká na zahradě.
Mladý kůň čeká ve vesnici.
Unavený kluk kreslí na zahradě tři unavené kluky.
Staří kuchaři prodávají židli.
Malá dívka spí na trhu.
Kuchař vidí na trhu židli.
Unavená žena kreslí v parku tři prasata.
Muž slyší malou dívku.
Unavený kůň slyší na zahradě tetu.
Tety vidí mladého kuchaře.
Smutný kluk kreslí tři velká prasata.
Kůň spí na trhu.
Pes čeká na zahradě.
Kuchař kupuje v parku dva stoly.
Bílé prase slyší unaveného kluka.
Žena prodává na zahradě zelený kabát.
Žena hledá starého ptáka.
Dívka vidí dvě židle.
Malí kluci slyší smutnou tetu.
Malé dítě kupuje ve vesnici kabát.
Dítě hledá v parku krávu.
Unavení kuchaři krmí ve vesnici unavenou krávu.
Prase vidí tři knihy.
Unavené ženy slyší tři staré muže.
Děti kupují černou kočku.
Kluci hledají na zahradě krávu.
Muž slyší na trhu ženu.
Smutní muži kreslí tři tety.
Černý pták slyší krávu.
Bílé krávy slyší na zahradě smutnou dívku.
Smutné dítě vidí unavenou ženu.
Žena krmí ve vesnici starou krávu.
Králové krmí tři psy.
Muž slyší ve vesnici krále.
Muž spí v lese.
Velké kočky spí v parku.
Teta vidí ve vesnici židli.
Starý kuchař čeká na zahradě.
Unavená dívka kupuje ve vesnici velký kabát.
Malé děti kupují psa.
Kuchař kreslí v parku dva unavené koně.
Malá dívka hledá zelený stůl.
Stará kočka čeká ve vesnici.
Král vidí mladého krále.
Černá kráva slyší dvě mladá prasata.
Dívky spí ve vesnici.
Kluk vidí černou kočku.
Smutný kluk prodává tři prasata.
Smutní kuchaři spí v parku.
Černý kůň čeká v lese.
Dívka krmí na zahradě dvě prasata.
Mladé tety kreslí v parku židli.
Kuchař slyší na trhu ptáka.
Unavený muž kreslí tři ženy.
Kluk prodává ve vesnici prase.
Unavený kůň vidí na zahradě tři tety.
Dítě spí na zahradě.
Smutná dívka krmí tři ptáky.
Unavený král krmí v lese tři staré krávy.
Žena kupuje dvě bílá prasata.
Unavení kuchaři kupují v lese tři stoly.
Smutná žena prodává v lese dvě černé knihy.
Smutné ženy kupují velké auto.
Dívky vidí na trhu krávu.
Kluci prodávají v parku krávu.
Král kreslí mladého muže.
Mladý muž kreslí dvě knihy.
Staré tety kreslí stůl.
Starý muž kreslí kočku.
Malý kluk spí na zahradě.
Koně slyší ve vesnici muže.
Král kupuje v lese tři koně.
Malá kráva spí v lese.
Smutní kluci čekají na trhu.
Žena kreslí v parku prase.
Mladý muž spí v parku.
Bílý pták čeká v parku.
Bílý kůň čeká v parku.
Kuchaři slyší smutnou kočku.
Smutný kluk kupuje dvě unavené kočky.
Kluci hledají v parku velké auto.
Žena kreslí v lese dvě auta.
Kuchař hledá dvě staré ženy.
Mladí králové hledají tři velké knihy.
Smutné dítě vidí dva kabáty.
Stará teta prodává malou tašku.
Unavení kluci prodávají v lese dvě prasata.
Unavená teta prodává tři tašky.
Unavené dívky hledají tři bílé koně.
Smutná teta kupuje tři černé kočky.
Unavený pes čeká na zahradě.
Malí kluci hledají na zahradě dvě dívky.
Mladé prase hledá tři staré kuchaře.
Ženy prodávají v parku dvě bílé kočky.
Žena vidí v lese tři ženy.
Unavené ženy kreslí židli.
Unavení kluci spí v lese.
Smutné krávy čekají na trhu.
Unavení muži čekají v parku.
Kluk krmí na zahradě tři koně.
Unavené ženy kupují dvě knihy.
Krávy hledají dva psy.
Mladá žena kupuje na trhu dva malé kabáty.
Krávy hledají v parku psa.
Unavená žena kupuje tři velká prasata.
Staří muži spí v lese.
Kluk kreslí smutného muže.
Starý muž slyší smutnou ženu.
Král kupuje na trhu zelený stůl.
Unavený král prodává tři černé kabáty.
Mladý kuchař prodává tři ptáky.
Malý pták hledá tři unavené kluky.
Teta vidí tři smutné kočky.
Mladý pták spí v lese.
Tety kupují na zahradě tři malé tašky.
Králové vidí dva velké stoly.
Unavený kuchař kupuje knihu.
Unavené děti prodávají dvě krávy.
Malé dívky kreslí dvě tašky.
Kočky hledají na trhu kluka.
Dítě kupuje černou knihu.
Smutné tety krmí dva černé koně.
Mladý kuchař slyší na zahradě dvě bílá prasata.
Král prodává na zahradě černou židli.
Psi hledají dva unavené kluky.
Dítě slyší unaveného kuchaře.
Velcí koně vidí ve vesnici dva muže.
Dívky krmí na zahradě velkého psa.
Malí kluci spí v lese.
Koně vidí dvě židle.
Kuchař kreslí na trhu dva krále.
Mladý kuchař prodává knihu.
Unavení kluci kreslí bílého psa.
Dítě krmí na zahradě psa.
Velké krávy vidí tři mladé ptáky.
Starý kuchař prodává v parku dvě židle.
Král krmí dvě malé kočky.
Unavené dívky kupují dva psy.
Kuchaři slyší v lese psa.
Staré kočky vidí dívku.
Malé dítě prodává tři unavené psy.
Dítě kupuje dvě malé kočky.
Malé dítě vidí na zahradě prase.
Smutná teta čeká v lese.
Žena vidí unaveného kluka.
Starý kuchař slyší starou kočku.
Kuchař hledá dvě auta.
Smutný král prodává na zahradě kočku.
Dítě kupuje dva malé stoly.
Muži kupují na trhu velkou tašku.
Mladý muž krmí na zahradě černou krávu.
Smutné dítě kupuje v lese dvě bílá auta.
Dívky prodávají na trhu tři smutné kočky.
Unavený muž hledá tři prasata.
Starý král spí na zahradě.
Unavené děti hledají dvě černé krávy.
Starý muž hledá na zahradě auto.
Unavení kluci slyší dívku.
Malí psi čekají v parku.
Děti kupují na trhu kočku.
Unavené ženy čekají ve vesnici.
Malý pták slyší dva kluky.
Králové krmí unavenou kočku.
Bílá kráva vidí dva stoly.
Král kupuje černé auto.
Kůň hledá tři bílá prasata.
Unavená dívka prodává dva kabáty.
Pták vidí tři smutné dívky.
Malá dívka hledá tři krávy.
Prasata čekají na trhu.
Mladí muži krmí tři kočky.
Kráva hledá starou tetu.
Ženy hledají v lese tři bílé tašky.
Ženy prodávají tři knihy.
Unavené dítě vidí na zahradě židli.
Starý kuchař vidí ve vesnici dvě malé židle.
Kuchař kreslí v parku dva psy.
Malý kůň čeká v parku.
Tety kupují ve vesnici tři knihy.
Dívka kreslí na trhu tři krále.
Staří kuchaři kreslí ve vesnici malého psa.
Starý král krmí v parku tři velká prasata.
Prasata slyší v lese ženu.
Kočky spí na zahradě.
Mladí kuchaři vidí dva unavené krále.
Stará žena slyší starého krále.
Kůň spí na zahradě.
Kluk kreslí na zahradě tři koně.
Teta krmí tři malé koně.
Králové spí v lese.
Kluk krmí tři černé krávy.
Pták slyší tři kuchaře.
Muž kreslí tři tašky.
Dívka kreslí na zahradě dvě staré ženy.
Starý muž krmí ve vesnici dva koně.
Dívka spí ve vesnici.
Tety spí v parku.
Kůň vidí v lese smutného kuchaře.
Malé prase spí v lese.
Staří koně spí ve vesnici.
Unavená dívka kupuje v parku velké auto.
Ženy prodávají tři unavené koně.
Malé dítě kupuje dvě černé krávy.
Unavený král krmí černého ptáka.
Velký kůň spí ve vesnici.
Smutný kůň slyší v lese tři tety.
Malý pták slyší dva unavené kluky.
Dítě kupuje v parku velké auto.
Smutný kluk prodává bílou kočku.
Král kreslí tři smutné kočky.
Kuchař prodává tři bílé stoly.
Pes hledá v parku dvě prasata.
Smutné tety kreslí v parku starou krávu.
Mladá žena kreslí mladého psa.
Mladí kuchaři kupují dvě staré kočky.
Dítě vidí malou knihu.
Malí kluci prodávají v parku dvě bílé krávy.
Mladá žena hledá v parku tři židle.
Unavené dítě slyší na zahradě tři koně.
Unavený kluk kupuje v lese tři staré knihy.
Smutný muž kupuje na zahradě malé prase.
Malé dítě spí v lese.
Smutný muž krmí tři kočky.
Tety prodávají červenou knihu.
Smutný kluk kupuje dva psy.
Kuchař hledá tři staré tašky.
Malá dívka kupuje kočku.
Unavený kluk prodává ve vesnici dvě židle.
Smutní muži krmí dvě krávy.
Pes spí na trhu.
Unavený kluk prodává dvě malé krávy.
Tety krmí tři velké krávy.
Kuchař hledá tři auta.
Dítě kreslí na zahradě malou krávu.
Smutný pes slyší dva kuchaře.
Teta hledá dva kabáty.
Malý pták hledá červenou knihu.
Dítě kreslí tři prasata.
Kuchaři prodávají dva ptáky.
Starý kuchař vidí tři tašky.
Žena kupuje malé auto.
Kuchař kupuje smutného ptáka.
Unavená dívka vidí dva kuchaře.
Unavená žena kupuje dva červené kabáty.
Velký pes vidí dvě děti.
Velké prase vidí tři stoly.
Pták hledá starého muže.
Prase čeká v parku.
Král slyší v lese dva psy.
Černý pták slyší na trhu prase.
Prasata čekají v lese.
Smutná dívka prodává v lese starého koně.
Černí koně spí na zahradě.
Žena spí na zahradě.
Smutné děti slyší ve vesnici ptáka.
Kráva hledá na zahradě dva staré stoly.
Dítě kreslí mladé prase.
Mladí koně hledají dvě tety.
Staří králové kreslí dva kuchaře.
Dítě prodává v lese kabát.
Stará teta krmí dva psy.
Mladá teta slyší v lese smutnou kočku.
Mladá teta spí ve vesnici.
Smutné dívky kupují v lese tři staré židle.
Psi vidí na trhu dva velké stoly.
Muž kupuje na trhu auto.
Unavené dítě čeká na zahradě.
Malá dívka kreslí ženu.
Koně hledají dva staré krále.
Kluci vidí tři ženy.
Starý kuchař kupuje kočku.
Unavený pes čeká ve vesnici.
Kuchař krmí ve vesnici psa.
Žena kreslí ve vesnici smutnou ženu.
Dívky slyší tři koně.
Muži krmí na trhu koně.
Ženy prodávají na trhu dvě židle.
Dívka vidí v lese tři tašky.
Smutné dítě slyší tetu.
Kluk kreslí ve vesnici židli.
Teta hledá na trhu dvě malé tašky.
Smutné tety kreslí krávu.
Smutné děti kreslí v lese koně.
Král vidí ve vesnici knihu.
Stará teta prodává tři unavená prasata.
Malá dívka krmí v parku dva koně.
Smutné dítě hledá na zahradě ženu.
Děti kreslí v parku kočku.
Kuchař kreslí tři smutné děti.
Mladý kuchař krmí tři psy.
Velká kočka spí na trhu.
Unavená žena krmí dva mladé koně.
Starý kuchař prodává dvě auta.
Velká kočka slyší tři děti.
Unavená dívka vidí na zahradě dvě unavené děti.
Muži krmí unaveného psa.
Dívky vidí v lese dvě prasata.
Pták hledá na trhu koně.
Mladý král krmí koně.
Unavený kluk spí ve vesnici.
Král kreslí ve vesnici tři židle.
Mladé ženy spí ve vesnici.
Žena hledá tři staré tety.
Mladý král kreslí v parku psa.
Smutný kuchař slyší v lese kuchaře.
Mladé tety kreslí v lese tři auta.
Králové hledají tři dívky.
Mladí kuchaři kupují dva mladé ptáky.
Muži kupují v parku dva psy.
Psi slyší v parku smutnou kočku.
Mladá teta kreslí v parku malou knihu.
Pes slyší v lese dva smutné muže.
Žena kupuje bílou kočku.
