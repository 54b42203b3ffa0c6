package engine

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
)

// User is the account that the engine accepts, with its password.
const User = "yclens"

// The boot statement logs in as "default" with no password. That account may
// do nothing else, and its quota of one query is spent by the boot statement.
// Queries that read no table escape quotas, so configXML keeps it off HTTP too.
const usersXML = `<clickhouse>
  <profiles><default/></profiles>
  <users>
    <default>
      <password></password>
      <networks><ip>127.0.0.1</ip></networks>
      <quota>boot</quota>
      <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
    </default>
    <` + User + `>
      <password_sha256_hex>%x</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
    </` + User + `>
  </users>
  <quotas>
    <boot><interval><duration>2147483647</duration><queries>1</queries></interval></boot>
  </quotas>
</clickhouse>
`

// Times are UTC so that answers do not depend on the machine's zone. The only
// HTTP handler is for requests that carry User's password.
const configXML = `<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <http_port>%d</http_port>
  <users_config>users.xml</users_config>
  <timezone>UTC</timezone>
  <http_handlers><rule>
    <headers><Authorization>Basic %s</Authorization></headers>
    <handler><type>dynamic_query_handler</type><query_param_name>query</query_param_name></handler>
  </rule></http_handlers>
  %s
</clickhouse>
`

// writeConfig writes the engine's files and returns its command line.
func (s Spec) writeConfig() ([]string, error) {
	boot, extra := "SYSTEM START LISTEN HTTP", s.ExtraConfig
	if s.NativePort != 0 {
		boot = "SYSTEM START LISTEN QUERIES ALL"
		extra += fmt.Sprintf("<tcp_port>%d</tcp_port>", s.NativePort)
	}
	for name, text := range map[string]string{
		"users.xml":  fmt.Sprintf(usersXML, sha256.Sum256([]byte(s.Password))),
		"config.xml": fmt.Sprintf(configXML, s.HTTPPort, base64.StdEncoding.EncodeToString([]byte(User+":"+s.Password)), extra),
		"boot.sql":   boot,
	} {
		if err := os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	data, err := filepath.Abs(filepath.Join(s.Dir, "db")) // the engine mishandles a relative path
	return []string{"--path=" + data, "--config-file=config.xml", "--queries-file", "boot.sql", "/dev/stdin"}, err
}
