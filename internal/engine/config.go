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

// boundedUser runs the queries of calls. It is an account of its own so that its limits do not count an import's memory.
const boundedUser = "yclens_calls"

// The memory of boundedUser's queries. A GROUP BY or a sort that outgrows spillBytes continues on disk.
const (
	queryMemoryBytes = 512 << 20
	totalMemoryBytes = 768 << 20
	spillBytes       = 96 << 20
)

// The boot statement logs in as "default" with no password. That account may
// do nothing else, and its quota of one query is spent by the boot statement.
// Queries that read no table escape quotas, so configXML keeps it off HTTP too.
const usersXML = `<clickhouse>
  <profiles>
    <default/>
    <bounded>
      <max_memory_usage>%[2]d</max_memory_usage>
      <max_memory_usage_for_user>%[3]d</max_memory_usage_for_user>
      <max_bytes_before_external_group_by>%[4]d</max_bytes_before_external_group_by>
      <max_bytes_before_external_sort>%[4]d</max_bytes_before_external_sort>
      <max_bytes_ratio_before_external_group_by>0</max_bytes_ratio_before_external_group_by>
      <max_bytes_ratio_before_external_sort>0</max_bytes_ratio_before_external_sort>
      <memory_usage_overcommit_max_wait_microseconds>500000</memory_usage_overcommit_max_wait_microseconds>
    </bounded>
  </profiles>
  <users>
    <default>
      <password></password>
      <networks><ip>127.0.0.1</ip></networks>
      <quota>boot</quota>
      <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
    </default>
    <` + User + `>
      <password_sha256_hex>%[1]x</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
    </` + User + `>
    <` + boundedUser + `>
      <password_sha256_hex>%[1]x</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>bounded</profile>
    </` + boundedUser + `>
  </users>
  <quotas>
    <boot><interval><duration>2147483647</duration><queries>1</queries></interval></boot>
  </quotas>
</clickhouse>
`

// Times are UTC so that answers do not depend on the machine's zone. The only
// HTTP handlers are for requests that carry the password.
const configXML = `<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <http_port>%d</http_port>
  <users_config>users.xml</users_config>
  <timezone>UTC</timezone>
  <http_handlers>%s%s</http_handlers>
  %s
</clickhouse>
`

func (s Spec) handlerXML(user string) string {
	return `<rule>
    <headers><Authorization>Basic ` + base64.StdEncoding.EncodeToString([]byte(user+":"+s.Password)) + `</Authorization></headers>
    <handler><type>dynamic_query_handler</type><query_param_name>query</query_param_name></handler>
  </rule>`
}

// writeConfig writes the engine's files and returns its command line.
func (s Spec) writeConfig() ([]string, error) {
	boot, extra := "SYSTEM START LISTEN HTTP", s.ExtraConfig
	if s.NativePort != 0 {
		boot = "SYSTEM START LISTEN QUERIES ALL"
		extra += fmt.Sprintf("<tcp_port>%d</tcp_port>", s.NativePort)
	}
	for name, text := range map[string]string{
		"users.xml":  fmt.Sprintf(usersXML, sha256.Sum256([]byte(s.Password)), queryMemoryBytes, totalMemoryBytes, spillBytes),
		"config.xml": fmt.Sprintf(configXML, s.HTTPPort, s.handlerXML(User), s.handlerXML(boundedUser), extra),
		"boot.sql":   boot,
	} {
		if err := os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	data, err := filepath.Abs(filepath.Join(s.Dir, "db")) // the engine mishandles a relative path
	return []string{"--path=" + data, "--config-file=config.xml", "--queries-file", "boot.sql", "/dev/stdin"}, err
}
