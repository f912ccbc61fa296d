//go:build unix

package upstream

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

func shell(script string) []string { return []string{"sh", "-c", script} }

// stuckServer is a wrapper and its child, which both ignore the end of their input, and SIGTERM.
const stuckServer = `trap '' TERM; sh -c 'echo ready >&2; exec sleep 60'; exit`

func TestMain(m *testing.M) {
	if os.Getenv("CLOAKPIPE_TEST_AS_GATE") == "" {
		os.Exit(m.Run())
	}
	if _, err := Command(shell(stuckServer), nil)(&client{heard: make(chan string, 10)}); err == nil {
		fmt.Fprintln(os.Stderr, "ready")
		time.Sleep(time.Minute)
	}
}

func TestAStuckServerDoesNotOutliveAKilledGate(t *testing.T) {
	log, stderr, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	gate := exec.Command(os.Args[0])
	gate.Env, gate.Stderr, gate.SysProcAttr = append(os.Environ(), "CLOAKPIPE_TEST_AS_GATE=1"), stderr, &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(gate.Start(), stderr.Close(), log.SetReadDeadline(time.Now().Add(testTimeout))); err != nil {
		t.Fatal(err)
	}
	// The server can be ready before the gate has told its watchdog of it, so wait for both.
	const bothReady = "ready\nready\n"
	said, _ := io.ReadAll(io.LimitReader(log, int64(len(bothReady))))
	_ = syscall.Kill(-gate.Process.Pid, syscall.SIGKILL)
	_ = gate.Wait()
	// The pipe ends when the last process that has it does.
	if _, err := io.ReadAll(log); err != nil || string(said) != bothReady {
		t.Errorf("the gate and the server said %q, and then: %v", said, err)
	}
}

func expectNoChild(t *testing.T) {
	t.Helper()
	eventually(t, "every child has been waited for", func() bool {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if pid > 0 {
			t.Errorf("process %d was left a zombie", pid)
		}
		return errors.Is(err, syscall.ECHILD)
	})
}

func TestNoProcessIsLeftBehind(t *testing.T) {
	c := connect(t, Command(shell(`trap '' TERM; echo up; exec sleep 60`), nil), false)
	c.expect("garbled up")
	c.server.Close()
	c.expect("ended: signal: killed")
	expectNoChild(t)

	if _, err := Command([]string{"/no/such/server"}, nil)(c); err == nil {
		t.Error("a missing program was started")
	}
	expectNoChild(t)
}

func TestAWriteToAServerThatHasEndedIsUnsent(t *testing.T) {
	c := connect(t, Command(shell("exit 3"), nil), false)
	c.expect("ended: exit status 3")
	for id := range 2 {
		if err := c.server.Send(request(id, mcp.CallTool)); !errors.Is(err, ErrUnsent) {
			t.Error(err)
		}
	}
}

func TestAWriteThatWasPartlyTakenIsNotUnsent(t *testing.T) {
	c := connect(t, Command(shell("head -c 10 >/dev/null"), nil), false)
	if err := c.server.Send(request(1, strings.Repeat("x", 4<<20))); err == nil || errors.Is(err, ErrUnsent) {
		t.Error(err)
	}
}

func TestOnlyMessagesOnStdoutAreReceived(t *testing.T) {
	c := connect(t, Command(shell(`printf '\357\273\277{"id":1,"result":{}}\n{"level":"info","id":2}\n{"result":{"n":NaN},"id":3}\n'`), nil), false)
	c.expect(`{"id":1,"result":{}}`, `garbled {"level"`, `garbled {"result"`, "failed 3: its answer is not JSON", "ended")
}

func TestWithheldVariablesAreNotInherited(t *testing.T) {
	for _, variable := range []string{"CLOAKPIPE_DB", "TOKEN", "KEPT"} {
		t.Setenv(variable, "a=b")
	}
	c := connect(t, Command(shell(`echo "[$CLOAKPIPE_DB|$TOKEN|$KEPT]"`), func(variable string) bool { return variable == "TOKEN" }), false)
	c.expect("garbled [||a=b]")
}
