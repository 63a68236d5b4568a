package quote

import (
	"regexp"
	"strings"
	"sync"
)

// A password stands in a URL's user information, in a parameter of its query,
// as ClickHouse allows, or in a header of a dumped request. A backslash or a
// quote ends it, since the text may be quoted already.
var passwords = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(://[^\s/?#:"]*:)[^\s/?#"]+(@)`),
		regexp.MustCompile(`(?i)((?:[?&]|\\u0026)[\w.-]*(?:password|passwd|pwd|secret|token|api_?key)=)[^\s&"\\]*[^\s&"\\:](:?)`),
		regexp.MustCompile(`((?:Authorization|X-Clickhouse-Key)\\?"?:\[?\\?"?(?:Basic |Bearer |ApiKey )?)[^\s"\\\[\]]+()`),
	}
})

// WithoutPasswords hides the passwords in an error or a log line. Benthos's
// HTTP client puts the whole URL in each of its errors.
func WithoutPasswords(s string) string {
	if !strings.Contains(s, "://") && !strings.Contains(s, "Authorization") && !strings.Contains(s, "-Key") {
		return s
	}
	for _, pattern := range passwords() {
		s = pattern.ReplaceAllString(s, "${1}xxxxx${2}")
	}
	return s
}
