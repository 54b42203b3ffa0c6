package estate

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"strings"
)

// idPrefixes gives each kind the three letters that its real ids begin with.
var idPrefixes = map[string]string{
	"org": "bpf", "cloud": "b1g", "folder": "b1g", "account": "dn2", "budget": "dn2",
	"user": "aje", "group": "aje", "sa": "aje", "key": "aje",
	"vm": "fhm", "disk": "fhm", "fs": "fhm", "snapshot": "fd8", "schedule": "fd8", "image": "fd8", "ig": "cl1", "member": "cl1",
	"net": "enp", "sg": "enp", "rule": "enp", "routes": "enp", "gateway": "enp", "subnet": "e9b", "address": "e9b",
	"nlb": "enp", "tg": "enp", "alb": "ds7", "router": "ds7", "backends": "ds7", "albtg": "ds7",
	"k8s": "cat", "nodes": "cat", "db": "c9q", "backup": "c9q", "ydb": "etn", "bucket": "e3e",
	"registry": "crp", "repository": "crp", "docker": "crp", "scan": "che", "zone": "dns",
	"cert": "fpq", "kms": "abj", "secret": "e6q", "version": "d4e", "trail": "cnp", "logs": "e23", "catalog": "dca",
	"function": "d4e", "container": "bba", "revision": "bba", "trigger": "a1s", "workflow": "dfq", "run": "dfq",
	"apigw": "d5d", "mcp": "db8", "operation": "fhm", "cloudregistry": "cn1", "other": "bc8",
}

var idLetters = base32.HexEncoding.WithPadding(base32.NoPadding)

// ID is the id of the resource of a kind with a name, such as ID("vm", "web-1"). The kinds are the keys of idPrefixes.
func ID(kind, name string) string {
	prefix, ok := idPrefixes[kind]
	if !ok {
		panic("estate: unknown kind " + kind)
	}
	return prefix + letters(kind + "/" + name)[:17]
}

// PublicIP is the public address of the named resource. It lies in a range that the internet does not route.
func PublicIP(name string) string {
	sum := sha256.Sum256([]byte("ip/" + name))
	return fmt.Sprintf("198.18.%d.%d", sum[0], 1+sum[1]%254)
}

// Host is the name of a database host, such as Host("orders-pg-a"); the last letter is its zone.
func Host(name string) string {
	host := "rc1" + name[len(name)-1:] + "-" + letters("host/" + name)[:16] + ".mdb.yandexcloud.net"
	if strings.HasPrefix(name, Foreign) {
		return Foreign + host
	}
	return host
}

// Random returns a pseudo-random number in [0, 1) that depends only on the seed.
func Random(seed ...string) float64 {
	sum := sha256.Sum256([]byte(strings.Join(seed, "/")))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}

func letters(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return strings.ToLower(idLetters.EncodeToString(sum[:]))
}
