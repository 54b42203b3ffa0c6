package export

import (
	"math/big"
	"math/bits"

	"github.com/shopspring/decimal"
)

// Scale is the number of decimal places that amounts keep.
const Scale = 18

// Fixed is an exact amount: a two's complement count of 10^-18, laid out as ClickHouse's Decimal(38, 18).
type Fixed struct{ Low, High uint64 }

// Add returns f + g.
func (f Fixed) Add(g Fixed) Fixed {
	low, carry := bits.Add64(f.Low, g.Low, 0)
	return Fixed{low, f.High + g.High + carry}
}

// Neg returns -f.
func (f Fixed) Neg() Fixed { return Fixed{^f.Low, ^f.High}.Add(Fixed{Low: 1}) }

// Abs returns f without its sign.
func (f Fixed) Abs() Fixed {
	if int64(f.High) < 0 {
		return f.Neg()
	}
	return f
}

// Decimal converts f exactly.
func (f Fixed) Decimal() decimal.Decimal {
	n := big.NewInt(int64(f.High))
	n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(f.Low))
	return decimal.NewFromBigInt(n, -Scale)
}

var powersOfTen = func() (powers [Scale + 1]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1] * 10
	}
	return powers
}()

// parsePlain reads -123.456 with the given decimal mark, without allocating, and rounds it to Scale places. It takes no other spelling.
func parsePlain(s string, mark byte) (f Fixed, ok bool) {
	negative := s != "" && s[0] == '-'
	if negative {
		s = s[1:]
	}
	whole, wholeDigits := leadingDigits(s)
	if wholeDigits == 0 || wholeDigits > MaxWholeDigits {
		return f, false
	}
	f.High, f.Low = bits.Mul64(whole, powersOfTen[Scale])
	if rest := s[wholeDigits:]; rest != "" {
		fraction, places := leadingDigits(rest[1:])
		if rest[0] != mark || places != len(rest)-1 {
			return f, false
		}
		if places > Scale {
			if fraction, places = leadingDigits(rest[1 : 1+Scale]); rest[1+Scale] >= '5' {
				fraction++
			}
		}
		f = f.Add(Fixed{Low: fraction * powersOfTen[Scale-places]})
	}
	if negative {
		f = f.Neg()
	}
	return f, true
}

func leadingDigits(s string) (value uint64, count int) {
	for ; count < len(s) && s[count]-'0' <= 9; count++ {
		value = value*10 + uint64(s[count]-'0')
	}
	return value, count
}
