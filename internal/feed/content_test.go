package feed

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestObjectIsReadInBlocksAndOnlyAsListed(t *testing.T) {
	backend := s3mem.New()
	check(t, backend.CreateBucket("bills"))
	put := func(text string) {
		_, err := backend.PutObject("bills", "a.parquet", map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)},
			strings.NewReader(text), int64(len(text)), nil)
		check(t, err)
	}
	var requests atomic.Int32
	fake := gofakes3.New(backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fake.ServeHTTP(w, r)
	}))
	defer server.Close()
	config := DefaultConfig()
	config.Source, config.Endpoint, config.AccessKeyID, config.SecretKey = "s3://bills", server.URL, "id", "key"
	b, err := openBucket(config, time.Minute)
	check(t, err)

	text := strings.Repeat("0123456", blockBytes/4)
	put(text)
	listed, err := b.client.StatObject(t.Context(), "bills", "a.parquet", minio.StatObjectOptions{})
	check(t, err)
	open := func() Content { return &objectContent{ctx: t.Context(), bucket: b, listed: listed} }

	requests.Store(0)
	var got strings.Builder
	_, err = io.CopyBuffer(&got, io.NewSectionReader(open(), 0, listed.Size+1), make([]byte, 1000))
	if err != nil || got.String() != text || requests.Load() != 2 {
		t.Errorf("%d of %d bytes in %d requests: %v", got.Len(), len(text), requests.Load(), err)
	}

	for _, rewritten := range []string{text + "7", "shorter"} {
		put(rewritten)
		_, inOrder := open().Read(make([]byte, 1))
		_, byOffset := open().ReadAt(make([]byte, 1), blockBytes)
		if !errors.Is(inOrder, ErrChanged) || !errors.Is(byOffset, ErrChanged) {
			t.Errorf("rewritten to %d bytes: %v, %v", len(rewritten), inOrder, byOffset)
		}
	}
}
