package fakecloud

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/yandex-cloud/go-genproto/yandex/cloud/iam/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"yclens/demo/estate"
)

const createToken = iam.IamTokenService_Create_FullMethodName

var (
	keyID      = estate.ID("key", "yclens")
	keyAccount = estate.ID("sa", "yclens")
	signingKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })
)

// AuthorizedKey returns the contents of a key file that every server in this process exchanges for Token.
func AuthorizedKey() ([]byte, error) {
	key, err := signingKey()
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	warning := "PLEASE DO NOT REMOVE THIS LINE! Yandex.Cloud SA Key ID <" + keyID + "> " + estate.Canary + "\n"
	return json.Marshal(map[string]string{
		"id": keyID, "service_account_id": keyAccount, "key_algorithm": "RSA_2048",
		"private_key": warning + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
	})
}

func exchangeKey(r *iam.CreateIamTokenRequest) (proto.Message, error) {
	key, err := signingKey()
	if err != nil {
		return nil, err
	}
	var claims jwt.RegisteredClaims
	token, err := jwt.ParseWithClaims(r.GetJwt(), &claims, func(*jwt.Token) (any, error) { return &key.PublicKey, nil },
		jwt.WithValidMethods([]string{"PS256"}))
	if err != nil || token.Header["kid"] != keyID || claims.Issuer != keyAccount {
		return nil, failure(codes.Unauthenticated, "The JWT is invalid")
	}
	return &iam.CreateIamTokenResponse{IamToken: Token, ExpiresAt: timestamppb.New(time.Now().Add(12 * time.Hour))}, nil
}
