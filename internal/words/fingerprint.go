package words

import (
	"crypto/sha256"
	"fmt"
	"sync"
)

// Fingerprint changes with the word lists, and so tells an index on disk that its terms are out of date.
var Fingerprint = sync.OnceValue(func() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(vocabularyFile+stemsFile+stopFile)))
})
