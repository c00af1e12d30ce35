Mladí ptáci slyší v parku dvě dívky.
Unavené dívky spí ve vesnici.
Malá prasata hledají tři velké koně.
Stará teta vidí na trhu mladého kuchaře.
Kluk prodává červený kabát.
Kluci čekají na zahradě.
Děti prodávají červené auto.
Stará teta kupuje v parku tři stoly.
Koně spí v lese.
Muži kreslí v lese dvě mladé tety.
Starý kuchař prodává dva koně.
Pták spí ve vesnici.
Muž vidí v parku kuchaře.
Smutné dítě slyší v lese malou dívku.
Ženy slyší v parku dva krále.
Kůň slyší dvě bílé kočky.
Unavená žena kupuje dva staré ptáky.
Smutní kuchaři spí ve vesnici.
Král kreslí tři muže.
Krávy slyší malé dítě.
Žena kreslí smutného kluka.
Král vidí bílé auto.
Kuchaři čekají v lese.
Staré tety čekají na trhu.
Kůň slyší smutného kluka.
Kráva čeká v parku.
Mladý kuchař kreslí dvě židle.
Smutní ptáci hledají na zahradě ženu.
Malý kluk čeká ve vesnici.
Kráva vidí ve vesnici černý kabát.
Unavení muži vidí bílého psa.
Žena čeká na trhu.
Unavený kluk kupuje starého ptáka.
Kluk kupuje starou krávu.
Kuchař čeká v lese.
Stará žena prodává ve vesnici bílou knihu.
Dívka kupuje ve vesnici židli.
Unavený pták čeká na trhu.
Ptáci čekají v parku.
Mladí kuchaři kupují smutnou krávu.
Starý muž prodává tři mladé ptáky.
Unavená dívka hledá ve vesnici tři ptáky.
Žena vidí ve vesnici tři tety.
Kluci spí v lese.
Krávy spí v parku.
Teta hledá v lese dvě ženy.
Kůň slyší dva bílé ptáky.
Malá dívka kreslí ve vesnici tři krále.
Unavený muž kreslí starého muže.
Unavená dívka prodává dva smutné ptáky.
Černé prase spí ve vesnici.
Smutná teta prodává dvě kočky.
Dítě krmí v lese ptáka.
Unavená dívka vidí na zahradě dvě bílá auta.
Teta vidí dva stoly.
Kluci spí na zahradě.
Malý pes slyší smutného kluka.
Smutné děti krmí dva ptáky.
Kluci prodávají tři kabáty.
Muž kupuje v lese prase.
Kočka čeká ve vesnici.
Staří králové slyší dva unavené ptáky.
Kočky slyší ve vesnici dvě unavené tety.
Kuchař spí ve vesnici.
Muži spí na zahradě.
Unavené dívky kreslí tři smutné tety.
Starý král prodává ve vesnici stůl.
Mladý král krmí unaveného psa.
Muži slyší ve vesnici dvě černá prasata.
Malý kluk vidí ve vesnici tři unavené kuchaře.
Psi hledají na zahradě tři muže.
Dítě prodává v parku židli.
Mladý muž prodává tři malé kabáty.
Stará teta vidí dvě krávy.
Teta prodává zelené auto.
Kuchař kreslí starou ženu.
Kluci kreslí na trhu tři zelené knihy.
Černý pták spí v lese.
Dítě kreslí smutného psa.
Dítě vidí v parku unavenou ženu.
Mladí ptáci spí na zahradě.
Král prodává dvě bílé tašky.
Koně čekají v lese.
Starý pták čeká v lese.
Smutný kuchař vidí ve vesnici staré prase.
Kuchař kupuje bílého ptáka.
Krávy čekají na trhu.
Pták čeká v lese.
Koně čekají na zahradě.
Bílá kočka čeká v lese.
Králové slyší v parku smutnou krávu.
Unavený král kupuje červenou knihu.
Černá kráva slyší kočku.
Kráva spí v lese.
Ptáci čekají na trhu.
Králové hledají bílého koně.
Staří muži prodávají na trhu dva malé ptáky.
Dítě krmí dva ptáky.
Malý kluk čeká v lese.
Unavení kuchaři prodávají v lese dvě tašky.
