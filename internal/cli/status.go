package cli

import (
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

	"github.com/connectfilelog/connect-filelog/internal/status"
)

// Status returns the status command.
func Status() *cli.Command {
	return command(&cli.Command{
		Name:      "status",
		Usage:     "Show which files are stuck, why, and what to do",
		ArgsUsage: "DIR",
		Description: `DIR is an input's metadata_dir. A running input is asked, and of a stopped one
the state is read. Only DIR's owner and root can do either. Examples:

  connect-filelog status /var/lib/connect-filelog/my_app
  connect-filelog status /var/lib/connect-filelog/my_app --watch`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", Usage: "print an object with running, patterns and every file"},
			&cli.BoolFlag{Name: "watch", Usage: "redraw each second, with rates and the time that a backlog will take"},
			&cli.BoolFlag{Name: "all", Usage: "list every file, however many there are"},
		},
		Action: showStatus,
	})
}

func showStatus(c *cli.Context) error {
	if c.NArg() != 1 {
		return errors.New("status needs one DIR; see --help")
	}
	report, err := askStatus(c)
	if err != nil {
		return err
	}
	if !c.Bool("watch") {
		return printStatus(c, report, nil)
	}
	var rates status.Rates
	for tick := time.Tick(time.Second); ; report, err = askStatus(c) {
		if err == nil {
			rates.Observe(report, time.Now())
			err = printStatus(c, report, &rates)
		} else { // The input may be restarting.
			_, err = io.WriteString(c.App.ErrWriter, err.Error()+"\n")
		}
		if err != nil {
			return err
		}
		select {
		case <-tick:
		case <-c.Done():
			return nil
		}
	}
}

func askStatus(c *cli.Context) (status.Report, error) {
	report, err := status.Ask(c.Context, c.Args().First())
	if errors.Is(err, status.ErrStopped) {
		report, err = stoppedStatus(c)
	}
	report.Explain()
	report.Sort()
	return report, err
}

// printStatus has rates only while it watches.
func printStatus(c *cli.Context, report status.Report, rates *status.Rates) error {
	if c.Bool("json") {
		return report.WriteJSON(c.App.Writer)
	}
	screen := status.Screen{All: c.Bool("all"), Rates: rates}
	before, between, after := "", "\n", "\n"
	if rates != nil {
		after += "\n"
	}
	if size := terminalSize(c.App.Writer); size != nil {
		screen.Width, screen.Colour = int(size.Col), os.Getenv("NO_COLOR") == ""
		if rates != nil {
			// Each line is written over the old one, since clearing the screen would flicker.
			const home, noWrap, wrap, clearLine, clearBelow = "\x1b[H", "\x1b[?7l", "\x1b[?7h", "\x1b[K", "\x1b[J"
			screen.Height = max(0, int(size.Row)-1)
			before, between, after = home+noWrap+clearLine, "\n"+clearLine, "\n"+clearBelow+wrap
		}
	}
	_, err := io.WriteString(c.App.Writer, before+strings.Join(screen.Draw(report, time.Now()), between)+after)
	return err
}

// terminalSize returns nil unless w is a terminal that knows escapes.
func terminalSize(w io.Writer) *unix.Winsize {
	f, isFile := w.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return nil
	}
	size, err := unix.IoctlGetWinsize(int(f.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return nil
	}
	return size
}
