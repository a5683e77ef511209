package chaos

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher/usher/internal/testenv"
)

const (
	adminKey       = "admin-key-for-the-faults"
	secret         = "one-secret-for-all-of-the-faults-0123456789"
	patience, pace = 2 * time.Minute, 20 * time.Millisecond
)

// usher is the path of the binary under test.
var usher string

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "usher-chaos-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	usher = filepath.Join(dir, "usher")
	if err := build(usher); err != nil {
		panic(err)
	}
	m.Run()
}

func build(path string, flags ...string) error {
	args := append(append([]string{"build", "-o", path}, flags...), "../../cmd/usher")
	if output, err := exec.CommandContext(context.Background(), "go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

// node is a process of `usher serve`.
type node struct {
	*testenv.Process
	t                     *testing.T
	program, dir, address string
	flags                 []string
}

func startNode(t *testing.T, program string, flags ...string) *node {
	address, err := testenv.FreeAddress()
	require.NoError(t, err)
	n := &node{t: t, program: cmp.Or(program, usher), dir: t.TempDir(), address: address}
	n.flags = append([]string{
		"serve", "--listen", address, "--data-dir", n.dir, "--admin-key", adminKey, "--user-secret", secret, "--secret", secret,
	}, flags...)
	n.restart()
	t.Cleanup(func() {
		n.Kill()
		require.NotRegexp(t, "DATA RACE|panic", n.log())
	})
	return n
}

func (n *node) restart() {
	process, err := testenv.Start(n.dir, func() error { return testenv.Listening(n.address) }, n.program, n.flags...)
	require.NoError(n.t, err)
	n.Process = process
}

func (n *node) log() string {
	output, err := os.ReadFile(filepath.Join(n.dir, filepath.Base(n.program)+".log"))
	require.NoError(n.t, err)
	return string(output)
}

// status asks this node, past the balancer. It is 0 if there is no reply.
func (n *node) status(path, token string) int {
	request, err := http.NewRequestWithContext(n.t.Context(), http.MethodGet, "http://"+n.address+path, http.NoBody)
	require.NoError(n.t, err)
	request.Close = true
	request.Header.Set("X-Queue-Token", token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	_ = response.Body.Close()
	return response.StatusCode
}

func signal(t *testing.T, process *testenv.Process, sig syscall.Signal) {
	require.NoError(t, process.Process.Signal(sig))
}
