package quote

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWithoutPasswords(t *testing.T) {
	for text, want := range map[string]string{
		`http://u:p%40ss@host:8123/?a=b: refused`:             `http://u:xxxxx@host:8123/?a=b: refused`,
		`parse "https://:p@ss@host/": invalid`:                `parse "https://:xxxxx@host/": invalid`,
		`http://host/?user=u&Password=a:b&query=1`:            `http://host/?user=u&Password=xxxxx&query=1`,
		`msg="http://host/?api_key=k: Post \"http://host/\""`: `msg="http://host/?api_key=xxxxx: Post \"http://host/\""`,
		`{"msg":"http://host/?a=1\u0026token=t\u0026b=2"}`:    `{"msg":"http://host/?a=1\u0026token=xxxxx\u0026b=2"}`,
		`map[Authorization:[Basic dTpw] Accept:[*/*]]`:        `map[Authorization:[Basic xxxxx] Accept:[*/*]]`,
		`{"X-Clickhouse-Key":["k"]}`:                          `{"X-Clickhouse-Key":["xxxxx"]}`,
		`http://host:80/a@b and me@example.com`:               `http://host:80/a@b and me@example.com`,
		`SASL authorization: failed`:                          `SASL authorization: failed`,
	} {
		require.Equal(t, want, WithoutPasswords(text))
	}
}
