package feed

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/minio/minio-go/v7"
)

// ReadAt fetches whole blocks and keeps the latest, enough for one in each column that is read of a Parquet file.
const (
	blockBytes = 1 << 20
	keptBlocks = 48
)

// objectContent reads an object as it was listed. If the object has changed since, the error is ErrChanged.
type objectContent struct {
	ctx    context.Context
	bucket *bucket
	listed minio.ObjectInfo
	stream io.ReadCloser // the one download that serves Read

	mu     sync.Mutex
	blocks []block // the one used last is at the end
}

type block struct {
	offset int64
	data   []byte
}

func (c *objectContent) get(options minio.GetObjectOptions) (io.ReadCloser, error) {
	if c.listed.ETag != "" {
		if err := options.SetMatchETag(c.listed.ETag); err != nil {
			return nil, err
		}
	}
	body, info, _, err := minio.Core{Client: c.bucket.client}.GetObject(c.ctx, c.bucket.name, c.listed.Key, options)
	switch status := minio.ToErrorResponse(err).StatusCode; {
	case status == http.StatusPreconditionFailed, status == http.StatusNotFound, status == http.StatusRequestedRangeNotSatisfiable:
		return nil, ErrChanged
	case err != nil:
		return nil, err
	case info.ETag != "" && c.listed.ETag != "" && info.ETag != c.listed.ETag: // not every server honours If-Match
		_ = body.Close()
		return nil, ErrChanged
	}
	return body, nil
}

func (c *objectContent) Read(p []byte) (n int, err error) {
	if c.stream == nil {
		if c.stream, err = c.get(minio.GetObjectOptions{}); err != nil {
			return 0, err
		}
	}
	return c.stream.Read(p)
}

func (c *objectContent) ReadAt(p []byte, offset int64) (n int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at < 0 || at >= c.listed.Size {
			return n, io.EOF
		}
		b, err := c.block(at - at%blockBytes)
		if err != nil {
			return n, err
		}
		n += copy(p[n:], b.data[at-b.offset:])
	}
	return n, nil
}

func (c *objectContent) block(offset int64) (b block, err error) {
	if i := slices.IndexFunc(c.blocks, func(b block) bool { return b.offset == offset }); i >= 0 {
		b = c.blocks[i]
		c.blocks = slices.Delete(c.blocks, i, i+1)
	} else if b, err = c.fetch(offset); err != nil {
		return b, err
	}
	if len(c.blocks) == keptBlocks {
		c.blocks = slices.Delete(c.blocks, 0, 1)
	}
	c.blocks = append(c.blocks, b)
	return b, nil
}

func (c *objectContent) fetch(offset int64) (block, error) {
	b := block{offset, make([]byte, min(blockBytes, c.listed.Size-offset))}
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+int64(len(b.data))-1); err != nil {
		return b, err
	}
	body, err := c.get(options)
	if err != nil {
		return b, err
	}
	defer body.Close()
	_, err = io.ReadFull(body, b.data)
	return b, err
}

func (c *objectContent) Close() error {
	if c.stream == nil {
		return nil
	}
	return c.stream.Close()
}
