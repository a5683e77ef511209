package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher/usher/internal/testenv"
)

// TestMain lets the test binary stand in for usher, so that the processes under test have the race detector too.
func TestMain(m *testing.M) {
	const beUsher = "BE_USHER"
	if os.Getenv(beUsher) != "" {
		main()
		return
	}
	if err := errors.Join(os.Setenv(beUsher, "1"), os.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// usher runs a command to its end, and returns all that it printed.
func usher(t *testing.T, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// server is a process that serves HTTP.
type server struct {
	*require.Assertions
	*testenv.Process
	t            *testing.T
	dir, address string
	command      []string
}

func start(t *testing.T, dir string, command ...string) *server {
	address, err := testenv.FreeAddress()
	require.NoError(t, err)
	s := &server{Assertions: require.New(t), t: t, dir: dir, address: address, command: append(command, "--listen", address)}
	s.restart()
	t.Cleanup(func() { s.Kill() })
	return s
}

func serve(t *testing.T, stack testenv.Stack, flags ...string) *server {
	dir := t.TempDir()
	return start(t, dir, append([]string{os.Args[0], "serve", "--data-dir", dir, "--redis=" + stack.Redis, "--db=" + stack.DB}, flags...)...)
}

func (s *server) restart() {
	process, err := testenv.Start(s.dir, func() error { return testenv.Listening(s.address) }, s.command[0], s.command[1:]...)
	s.NoError(err)
	s.Process = process
}

func (s *server) url() string { return "http://" + s.address }

func (s *server) output() string {
	output, err := os.ReadFile(filepath.Join(s.dir, filepath.Base(s.command[0])+".log"))
	s.NoError(err)
	return string(output)
}

func (s *server) tryRoom(args ...string) (string, error) {
	return usher(s.t, append([]string{"room", "--server", s.url(), "--data-dir", s.dir}, args...)...)
}

func (s *server) room(args ...string) string {
	output, err := s.tryRoom(args...)
	s.NoError(err, output)
	return output
}

// call takes headers as "Name: value".
func (s *server) call(method, path string, headers ...string) (int, string) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url()+path, http.NoBody)
	s.NoError(err)
	request.Close = true
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	s.NoError(err)
	body, err := io.ReadAll(response.Body)
	s.NoError(errors.Join(err, response.Body.Close()))
	return response.StatusCode, string(body)
}

func (s *server) status(method, path string, headers ...string) int {
	status, _ := s.call(method, path, headers...)
	return status
}

type ticket struct {
	Token, State string
	Position     int
}

func (t ticket) header() string { return "X-Queue-Token: " + t.Token }

func (s *server) ticket(method, path string, headers ...string) (t ticket) {
	status, body := s.call(method, path, headers...)
	s.Less(status, 300, body)
	s.NoError(json.Unmarshal([]byte(body), &t))
	return t
}

func (s *server) join() ticket {
	return s.ticket("POST", "/v1/rooms/sale/tickets")
}
func (s *server) poll(t ticket) ticket { return s.ticket("GET", "/v1/rooms/sale/ticket", t.header()) }
