package gitrev

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// repository reads one tree, of the repository around the current folder or of a submodule.
type repository struct {
	launch launcher
	// options tell git where a submodule is.
	options  []string
	tree     string
	reader   *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

func (r *repository) git(args ...string) (string, error) {
	return r.launch.git(slices.Concat(r.options, args)...)
}

func (r *repository) start() (err error) {
	r.reader = r.launch(slices.Concat(r.options, []string{"cat-file", "--batch", "--follow-symlinks"})...)
	r.requests, err = r.reader.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := r.reader.StdoutPipe()
	if err != nil {
		return err
	}
	r.answers = bufio.NewReader(answers)
	return r.reader.Start()
}

func (r *repository) close() {
	r.requests.Close()
	_ = r.reader.Wait() // every request has been answered
}

// request gives the object at a path from the top of the tree, and its first limit bytes.
func (r *repository) request(path string, limit int64) (object, string, error) {
	if strings.ContainsAny(path, "\r\n\x00") {
		return object{}, "", errors.New("git cannot be asked for that path")
	}
	fmt.Fprintf(r.requests, "%s:%s\n", r.tree, path)
	header, err := r.answers.ReadString('\n')
	if err != nil {
		return object{}, "", errors.New("git has stopped answering")
	}
	fields := strings.Fields(header)
	size, err := strconv.ParseInt(fields[len(fields)-1], 10, 64)
	if err != nil {
		return object{}, "", fs.ErrNotExist
	}
	var saved strings.Builder
	kept, err := io.CopyN(&saved, r.answers, min(size, limit))
	if err == nil {
		_, err = io.CopyN(io.Discard, r.answers, size-kept+int64(len("\n")))
	}
	return object{id: fields[0], isBlob: fields[1] == "blob"}, saved.String(), err
}
