package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/connectfilelog/connect-filelog/internal/cli/trial"
)

// Try returns the try command.
func Try() *cli.Command {
	return command(&cli.Command{
		Name:      "try",
		Usage:     "Print what a config makes of the start of its files, and consume nothing",
		ArgsUsage: "CONFIG [PATH...]",
		Description: `Runs the config's filelog input and its processors, and prints the first messages
in place of the output. It reads and writes no offsets. PATHs take the place of the
config's paths. Bad records and likely mistakes go to stderr, and make the exit
status 1. Examples:

  connect-filelog try pipeline.yaml
  connect-filelog try pipeline.yaml sample.log --limit 5`,
		Flags:  []cli.Flag{&cli.IntFlag{Name: "limit", Value: 20, Usage: "print the first `N` messages"}},
		Action: try,
	})
}

func try(c *cli.Context) error {
	switch limit := c.Int("limit"); {
	case c.NArg() == 0:
		return errors.New("try needs a CONFIG; see --help")
	case limit < 1:
		return fmt.Errorf("--limit %d is not allowed: use 1 or more", limit)
	}
	config, err := os.ReadFile(c.Args().First())
	if err == nil {
		err = trial.Run(c.Context, trial.Options{Config: string(config), Paths: c.Args().Tail(), Limit: c.Int("limit"), Out: c.App.Writer, Err: c.App.ErrWriter})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.Args().First(), err)
	}
	return nil
}
