// Command enginepath prints where the engine library is, fetching it if need be, for scripts/stage.sh.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"yclens/internal/engine"
)

func main() {
	path, err := engine.FindLibrary(context.Background(), os.Stderr)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}
