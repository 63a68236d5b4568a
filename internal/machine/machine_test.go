package machine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var rest = &Move[time.Weekday]{Name: "rest", From: []time.Weekday{time.Friday, time.Saturday}, To: time.Sunday}

func TestOnlyAStrictMachineRefusesAMove(t *testing.T) {
	require.Equal(t, time.Sunday, rest.After(time.Monday))
	Strict = true
	defer func() { Strict = false }()
	require.Equal(t, time.Sunday, rest.After(time.Friday))
	require.Equal(t, time.Sunday, rest.After(time.Sunday))
	require.PanicsWithValue(t, `"rest" cannot happen in state Monday`, func() { rest.After(time.Monday) })
}

func TestDiagram(t *testing.T) {
	require.Equal(t, "stateDiagram-v2\n    Friday --> Sunday: rest\n    Saturday --> Sunday: rest\n", Diagram(rest))
}
