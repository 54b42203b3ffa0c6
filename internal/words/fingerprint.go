package words

import (
	"crypto/sha256"
	"fmt"
	"sync"
)

// Fingerprint changes with the word lists. An index on disk stores it, to detect that its terms are out of date.
var Fingerprint = sync.OnceValue(func() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(vocabularyFile+stemsFile+stopFile)))
})
