Kluk spí na zahradě.
Stará teta krmí na trhu velkého koně.
Unavení králové prodávají dva červené stoly.
Tety krmí v parku psa.
Smutné dívky hledají stůl.
Mladý muž krmí tři krávy.
Unavení kluci vidí na zahradě kabát.
Smutný král čeká na trhu.
Dívky hledají na trhu tři mladé kuchaře.
Unavené děti prodávají na zahradě tři prasata.
Unavená teta krmí tři ptáky.
Kluk slyší ve vesnici mladou tetu.
Stará kráva spí v parku.
Teta slyší v parku dvě kočky.
Malé dítě prodává dva velké ptáky.
Kuchař čeká v parku.
Žena hledá na zahradě smutné prase.
Prase hledá tři krávy.
Kluk kreslí dva bílé ptáky.
Starý muž kupuje dvě stará prasata.
Unavená teta kupuje dvě knihy.
Muž krmí na trhu tři bílé psy.
Smutní kuchaři spí na zahradě.
Unavený muž kreslí dvě zelená auta.
Teta prodává tři prasata.
Unavený kluk čeká v parku.
Starý muž krmí bílého ptáka.
Smutné dívky prodávají dva velké koně.
Unavení kuchaři čekají na trhu.
Mladý muž krmí krávu.
Muži kupují dva staré koně.
Smutní muži čekají v parku.
Muž krmí tři mladé ptáky.
Unavený kluk krmí na zahradě tři ptáky.
Smutný muž vidí tři velká prasata.
Smutné prase spí ve vesnici.
Smutné dítě čeká na trhu.
Černá kočka čeká na trhu.
Král čeká v lese.
Prasata spí ve vesnici.
Kuchař prodává dvě unavené kočky.
Smutné dítě kupuje unaveného ptáka.
Unavený král krmí na trhu mladého koně.
Žena kreslí v parku dvě auta.
Starý kuchař hledá smutného krále.
Dívky slyší ve vesnici unavené dítě.
Kůň vidí na zahradě ptáka.
Král kreslí v lese tři smutné děti.
Starý pták vidí dva stoly.
Smutní muži hledají dvě červené tašky.
Smutný muž hledá ve vesnici dítě.
Dítě krmí na trhu tři stará prasata.
Malé dítě slyší dva ptáky.
Mladá kočka vidí dvě černé tašky.
Král spí na zahradě.
Děti vidí tři děti.
Smutné tety prodávají tři staré knihy.
Král hledá tři kluky.
Děti kreslí na zahradě dva smutné krále.
Unavený kluk kupuje kabát.
