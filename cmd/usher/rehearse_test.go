package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher/usher/internal/rehearsal"
	"github.com/usher/usher/internal/testenv"
)

// briefly is a crowd that a room with a large burst serves without a pause.
var briefly = []string{"rehearse", "--visitors=40", "--arrive-over=0s", "--visit=0s", "--leave=0", "--sleep=0%"}

func TestRehearseRunsOnItsOwnAndReports(t *testing.T) {
	t.Parallel()
	page := filepath.Join(t.TempDir(), "report.html")
	output, err := usher(t, append(briefly, "--burst=100", "--json", "--html", page)...)
	require.NoError(t, err, output)
	var report rehearsal.Report
	_, afterProgress, _ := strings.Cut(output, "{")
	require.NoError(t, json.NewDecoder(strings.NewReader("{"+afterProgress)).Decode(&report))
	require.True(t, report.Passed)
	require.Equal(t, 40, report.Completed)
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	require.Contains(t, string(html), "<svg")
	require.NotRegexp(t, `(src|href)=`, string(html))
}

func TestRehearseAsksBeforeUsingARealRoomAndFailsOnABrokenPromise(t *testing.T) {
	t.Parallel()
	s := serve(t, testenv.Stack{})
	s.room("set", "sale", "--burst", "100")
	there := append(briefly, "--server", s.url(), "--room", "sale")

	output, err := usher(t, there...)
	s.Error(err)
	s.Contains(output, "40 simulated visitors will take real places")
	s.Contains(s.room("show", "sale", "--json"), `"admitted_total": 0`)

	output, err = usher(t, append(there, "--yes", "--rate-per-minute=1")...)
	s.Error(err)
	s.Contains(output, "the room broke a promise")
}
