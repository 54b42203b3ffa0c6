package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"yclens/internal/secret"
)

type bucket struct {
	client       *minio.Client
	name, prefix string
}

func openBucket(c Config, silence time.Duration) (*bucket, error) {
	endpoint, err := url.Parse(c.Endpoint)
	if err != nil {
		return nil, err
	}
	if c.SecretKeyFile != "" {
		if c.SecretKey, err = secret.Read(c.SecretKeyFile); err != nil {
			return nil, fmt.Errorf("secret_key_file: %w", err)
		}
	}
	if c.AccessKeyID == "" || c.SecretKey == "" {
		return nil, errors.New("a bucket needs a static access key: set access_key_id and secret_key_file, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	transport, err := minio.DefaultTransport(endpoint.Scheme == "https")
	if err != nil {
		return nil, err
	}
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return idleTimeoutConn{conn, silence}, nil
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: credentials.NewStaticV4(c.AccessKeyID, c.SecretKey, ""), Secure: endpoint.Scheme == "https",
		Region: c.Region, BucketLookup: minio.BucketLookupPath, Transport: transport, MaxRetries: 3,
	})
	name, prefix, _ := strings.Cut(strings.TrimPrefix(c.Source, bucketScheme), "/")
	if prefix != "" {
		prefix = strings.TrimSuffix(prefix, "/") + "/" // "prod" must not take in "prod-old"
	}
	return &bucket{client, name, prefix}, err
}

func (b *bucket) files(ctx context.Context) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix, Recursive: true}) {
			if info.Err != nil {
				yield(File{}, info.Err)
				return
			}
			file := File{
				Name: bucketScheme + b.name + "/" + info.Key, Size: info.Size, Modified: info.LastModified, Found: true,
				Stamp: cmp.Or(info.ETag, info.LastModified.String()),
				Open: func(ctx context.Context) (Content, error) {
					return &objectContent{ctx: ctx, bucket: b, listed: info}, nil
				},
			}
			if !strings.HasSuffix(info.Key, "/") && !yield(file, nil) {
				return
			}
		}
		if err := ctx.Err(); err != nil { // a cancelled listing just ends
			yield(File{}, err)
		}
	}
}

// idleTimeoutConn fails a read when the peer sends nothing for too long. A deadline for the whole download would cut off a large file.
type idleTimeoutConn struct {
	net.Conn
	silence time.Duration
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.silence)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}
