package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type statusReport struct {
	Running  bool
	Patterns []struct{ Matches int }
	Files    []struct{ Path, State, Reason string }
}

// status sums up the report on a directory, or returns the command's error.
func (s *site) status(dir string) string {
	out, err := s.command("status", dir, "--json").CombinedOutput()
	var report statusReport
	if err != nil || json.Unmarshal(out, &report) != nil {
		return string(out)
	}
	summary := fmt.Sprint(report.Running, report.Patterns)
	for _, f := range report.Files {
		require.NotEmpty(s.t, f.Reason)
		summary += fmt.Sprintf(" %s:%s", filepath.Base(f.Path), f.State)
	}
	return summary
}

func TestStatusOfARunningAndAStoppedInput(t *testing.T) {
	s, address := newSite(t), freeAddress(t)
	dir := s.path(strings.Repeat("long", 40))
	require.Contains(t, s.status(dir), "holds no offsets")
	s.append("logs/fine.log", "{}\n")
	s.append("logs/half.log", "{")
	s.append("logs/\x1b[2J.log", "junk\n")
	s.append("logs/left-out.log", "{}\n")
	require.NoError(t, os.Symlink("loop.log", s.path("logs/loop.log")))
	config := s.write("config.yaml", fmt.Sprintf(`{http: {address: %q}, metrics: {prometheus: {}}, logger: {level: debug}, output: {drop: {}},
input: {filelog: {paths: [%q, %q], exclude: [left-*], format: JSONEachRow, metadata_dir: %q}}}`, address, s.path("logs/*.log"), s.path("*.lgo"), dir))
	p := launch(t, s.command("run", config))
	const running = "true [{3} {0}] loop.log:unreadable half.log:partial_record \x1b[2J.log:caught_up fine.log:caught_up"
	p.until(running, func() bool { return s.status(dir) == running })

	screen, err := s.command("status", dir).Output()
	require.NoError(t, err)
	require.NotContains(t, string(screen), "\x1b")
	require.Regexp(t, `(?s)lgo matches no file.*too many levels of symbolic links.*partial_line_timeout.*bad records`, string(screen))
	for _, series := range []string{`state="unreadable"} 1`, `state="caught_up"} 2`, `state="refused"} 0`, `filelog_records_total{label="",path="root.input"} 1`} {
		p.until(series, func() bool { return strings.Contains(get("http://"+address+"/metrics"), series+"\n") })
	}
	p.says(`is now \"partial_record\"`)
	launch(t, s.command("status", dir, "--watch")).says("delivering 0 B/s").kill()

	// The input may be writing there at that moment.
	p.until("a deleted directory", func() bool { return os.RemoveAll(dir) == nil })
	p.until("an answer from the new directory", func() bool { return s.status(dir) == running })

	p.stop()
	require.NoFileExists(t, dir+"/status.sock")
	s.append("logs/new.log", "{}\n")
	require.Equal(t, "false [{4} {0}] loop.log:unreadable new.log:reading half.log:reading \x1b[2J.log:caught_up fine.log:caught_up", s.status(dir))
}

func TestStatusHasColourOnlyOnATerminal(t *testing.T) {
	s := newSite(t)
	s.append("logs/a.log", "one\n")
	s.run(s.config("*.log", ""), stopAtEOF).finish()
	for setting, coloured := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		cmd := exec.Command(need(t, "script"), "--quiet", "--command", binary+" status "+s.path("state"), "/dev/null")
		cmd.Env = []string{"TERM=xterm", setting}
		out, err := cmd.Output()
		require.NoError(t, err)
		require.Contains(t, string(out), "caught_up")
		require.Equal(t, coloured, strings.Contains(string(out), "\x1b["), setting)
	}
}

func TestASpoolIsEmptiedOverTwoRuns(t *testing.T) {
	s := newSite(t)
	s.append("logs/bad.log", "{}\njunk\n")
	s.append("logs/good.log", "{}\n")
	s.run(s.config("*.log", "format: JSONEachRow"), stopAtEOF).finish()
	launch(t, s.command("try", s.config("*.log", "delete_after: 1ms"))).finish()
	require.FileExists(t, s.path("logs/good.log"))

	p := s.run(s.config("*.log", "format: JSONEachRow, delete_after: 1ms"), stopAtEOF)
	require.Empty(t, p.finish())
	require.Contains(t, p.log(), `bad.log\" is not deleted`)
	require.FileExists(t, s.path("logs/bad.log"))
	require.NoFileExists(t, s.path("logs/good.log"))
}

func TestRootImportsAndAsksForTheOwner(t *testing.T) {
	s := newSite(t)
	s.append("logs/a.log", "1\n2\n")
	s.unprivileged("--version").finish() // It hands the site over.
	cmd := s.command("offsets", "import", s.path("state/new"))
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"path": %q, "offset": 2}`, s.path("logs/a.log")))
	launch(t, cmd).finish()

	p := s.unprivileged("run", "--set", "http.enabled=false", "--set", "input.filelog.metadata_dir="+s.path("state/new"), s.config("*.log", "")).says(active)
	p.until("an answer", func() bool { return s.status(s.path("state/new")) == "true [{1}] a.log:caught_up" })
	socket, err := os.Stat(s.path("state/new/status.sock"))
	require.NoError(t, err)
	require.Zero(t, socket.Mode()&0o077)
	require.Equal(t, "2\n", p.stop())
}
