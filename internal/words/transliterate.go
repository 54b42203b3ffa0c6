package words

import "strings"

var (
	latinToCyrillic = strings.NewReplacer(strings.Fields(`shch щ sch сч zh ж kh х ts ц ch ч sh ш yu ю ya я yo е iy ий yy ый oy ой ay ай ey ей
		a а b б c ц d д e е f ф g г h х i и j й k к l л m м n н o о p п r р s с t т u у v в w в x кс y ы z з`)...)
	cyrillicToLatin = strings.NewReplacer(append(strings.Fields(`кс x дж j а a б b в v г g д d е e ж j з z и i й i к k л l м m н n о o п p
		р r с s т t у u ф f х h ц c ч ch ш sh щ sh ы y э e ю u я ya`), "ъ", "", "ь", "")...)
)

// ToLatin spells a normalised word in Latin letters. It is meant for English names typed in Russian letters: кибана gives kibana.
func ToLatin(word string) string { return cyrillicToLatin.Replace(word) }

// ToCyrillic spells a normalised word in Russian letters. It is meant for Russian typed in Latin letters: podseti gives подсети.
func ToCyrillic(word string) string { return latinToCyrillic.Replace(word) }
