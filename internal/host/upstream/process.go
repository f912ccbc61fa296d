package upstream

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// How long a server gets to end after its input is closed, and then after SIGTERM.
const gracePeriod = 450 * time.Millisecond

// Command is a server that is started for each connection. Its stderr is ours.
// It inherits no CLOAKPIPE_ variable, nor one for whose name withholds is true. withholds may be nil.
func Command(words []string, withholds func(variable string) bool) Dial {
	return func(listener Listener) (Server, error) {
		environment := os.Environ()
		if withholds != nil {
			environment = without(environment, withholds)
		}
		return CommandIn("", environment, words)(listener)
	}
}

// CommandIn is Command with a folder and an environment of its own.
func CommandIn(folder string, environment, words []string) Dial {
	environment = without(environment, func(variable string) bool { return strings.HasPrefix(strings.ToUpper(variable), "CLOAKPIPE_") })
	return func(listener Listener) (Server, error) {
		p := &process{command: exec.Command(words[0], words[1:]...), exited: make(chan struct{})}
		p.command.Dir, p.command.Env = folder, environment
		if err := p.start(); err != nil {
			if cause := errors.Unwrap(err); cause != nil {
				err = cause
			}
			return nil, fmt.Errorf("cannot start the server %s: %w", words[0], err)
		}
		go p.wait()
		go func() {
			defer p.output.Close()
			listener.Ended(p.explain(relay(p, listener)))
		}()
		return newLines(p.input, sync.OnceFunc(p.stop)), nil
	}
}

// without never gives nil, with which a process would inherit every variable.
func without(environment []string, withholds func(variable string) bool) []string {
	return slices.DeleteFunc(append([]string{}, environment...), func(entry string) bool {
		variable, _, _ := strings.Cut(entry, "=")
		return withholds(variable)
	})
}

type process struct {
	command       *exec.Cmd
	group         *group
	input, output *os.File
	exited        chan struct{}
}

// start makes its own pipes: those of exec.Cmd are closed when the server exits, with its last answers unread.
func (p *process) start() error {
	stdin, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		input.Close()
		return err
	}
	defer stdout.Close()
	p.input, p.output = input, output
	p.command.Stdin, p.command.Stdout, p.command.Stderr = stdin, stdout, os.Stderr
	p.group, err = startGroup(p.command)
	if err != nil {
		input.Close()
		output.Close()
	}
	return err
}

// wait also ends what the server has left behind, which might keep its output open.
func (p *process) wait() {
	_ = p.command.Wait() // explain reads the status
	close(p.exited)
	if p.group.terminate() {
		time.Sleep(gracePeriod)
		p.group.kill()
	}
	p.group.release()
	p.limitReading()
}

// limitReading sets a read deadline after the server has exited, because a child that left its group may keep the output open for ever.
func (p *process) limitReading() { _ = p.output.SetReadDeadline(time.Now().Add(2 * time.Second)) }

func (p *process) Read(into []byte) (int, error) {
	select {
	case <-p.exited:
		p.limitReading()
	default:
	}
	return p.output.Read(into)
}

func (p *process) hasExited(within time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(within):
		return false
	}
}

func (p *process) explain(why error) error {
	if errors.Is(why, errHungUp) && p.hasExited(100*time.Millisecond) {
		return errors.New(p.command.ProcessState.String())
	}
	return why
}

// stop signals the whole group, since a server is often the child of a wrapper such as npx.
func (p *process) stop() {
	defer p.group.release()
	p.input.Close()
	p.hasExited(gracePeriod)
	deadline := time.Now().Add(gracePeriod)
	for remains := p.group.terminate(); remains; remains = p.group.remains() {
		if time.Now().After(deadline) {
			p.group.kill()
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}
