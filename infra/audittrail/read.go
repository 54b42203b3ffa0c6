package audittrail

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"

	"yclens/internal/feed"
	"yclens/internal/text"
)

var trailName = regexp.MustCompile(`(?i)\.(json|jsonl|ndjson)(\.gz)?$`)

// isTrailFile reports whether to read a file. One that only lay in a folder or bucket must be named as trail files are.
func isTrailFile(file feed.File) bool {
	return !file.Found || trailName.MatchString(file.Name) && !strings.HasPrefix(path.Base(file.Name), ".")
}

// maxEventBytes bounds the memory that a file can take.
const maxEventBytes = 8 << 20

var errLongEvent = fmt.Errorf("it is over %d MiB long", maxEventBytes>>20)

// readFile passes each event of a JSON array or of JSON Lines, gzipped or not, to add. It stops at add's first error, and returns that as it is.
func readFile(ctx context.Context, file feed.File, add func(e Event, isChange bool) error) error {
	content, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	buffered := bufio.NewReader(content)
	var plain io.Reader = buffered
	switch magic, err := buffered.Peek(2); {
	case bytes.Equal(magic, []byte{0x1f, 0x8b}):
		if plain, err = gzip.NewReader(buffered); err != nil {
			return explain(err)
		}
	case err != nil && !errors.Is(err, io.EOF):
		return err
	}
	err = readEvents(ctx, bufio.NewReader(text.NewReader(plain, encoding.Nop)), add)
	if file.Changed != nil && file.Changed(ctx) {
		return feed.ErrChanged
	}
	return err
}

func readEvents(ctx context.Context, r *bufio.Reader, add func(Event, bool) error) error {
	first, err := firstByte(r)
	if errors.Is(err, io.EOF) {
		return errors.New("it is empty")
	} else if err != nil {
		return explain(err)
	} else if first != '[' && first != '{' {
		return errors.New("it is neither a JSON array of events nor JSON Lines")
	}
	limited := &eventLimit{r: r}
	decoder := json.NewDecoder(limited)
	limited.decoder = decoder
	count := 0
	readAll := func() error {
		for decoder.More() {
			count++
			var raw rawEvent
			if err := decoder.Decode(&raw); err != nil {
				return fmt.Errorf("event %d: %w", count, explain(err))
			}
			e, isChange, err := raw.event()
			if err != nil {
				return fmt.Errorf("event %d: %w", count, err)
			}
			if err := add(e, isChange); err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	}
	if first == '{' {
		if err := readAll(); err != nil {
			return err
		}
	}
	// Arrays may follow each other, as in files that were joined.
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && token != json.Delim('[') {
			err = errors.New("there is something other than events")
		}
		if err == nil {
			if err := readAll(); err != nil {
				return err
			}
			if _, err = decoder.Token(); errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			}
		}
		if err != nil {
			return fmt.Errorf("after event %d: %w", count, explain(err))
		}
	}
}

// firstByte skips white space, and leaves the byte that follows unread.
func firstByte(r *bufio.Reader) (byte, error) {
	for {
		b, err := r.ReadByte()
		if err != nil {
			return 0, err
		}
		if !strings.ContainsRune(" \t\r\n", rune(b)) {
			return b, r.UnreadByte()
		}
	}
}

// explain words an error so that it repeats nothing of the file.
func explain(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return errors.New("it is not a JSON object")
		}
		return fmt.Errorf("its %s has the wrong type", wrong.Field)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok && !strings.Contains(err.Error(), "unexpected end") {
		return errors.New("it is not valid JSON")
	} else if ok || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("the file is cut short")
	}
	if errors.Is(err, text.ErrNotUTF8) {
		return errors.New("it is not UTF-8 text")
	}
	return err
}

// eventLimit fails once the decoder holds more than maxEventBytes that it has not used.
type eventLimit struct {
	r       io.Reader
	decoder *json.Decoder
	read    int64
}

func (l *eventLimit) Read(p []byte) (int, error) {
	if l.read-l.decoder.InputOffset() > maxEventBytes {
		return 0, errLongEvent
	}
	n, err := l.r.Read(p)
	l.read += int64(n)
	return n, err
}
