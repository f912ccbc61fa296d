package atomicfile

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// The test binary is also a program that takes the lock, and holds it until its stdin ends.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "hold" {
		fmt.Println(Exclusively(os.Args[2], func() error {
			fmt.Println("held")
			_, err := io.ReadAll(os.Stdin)
			return err
		}))
		return
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAKilledHolderBlocksNobody(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "file")
	holder := exec.Command(os.Args[0], "hold", path)
	_, err := holder.StdinPipe()
	must(t, err)
	out, err := holder.StdoutPipe()
	must(t, err)
	must(t, holder.Start())
	said, _ := bufio.NewReader(out).ReadString('\n')
	must(t, holder.Process.Kill())
	if err := holder.Wait(); err == nil || said != "held\n" {
		t.Fatalf("the holder said %q, and ended with %v", said, err)
	}
	must(t, Exclusively(path, func() error { return Create(path, nil, 0o600) }))
	if left, _ := os.ReadDir(folder); len(left) != 1 || left[0].Name() != "file" {
		t.Errorf("the folder holds %v", left)
	}
}

func TestNoChangeIsLost(t *testing.T) {
	const writers, rounds = 8, 10
	path := filepath.Join(t.TempDir(), "file")
	must(t, Create(path, nil, 0o600))
	appendByte := func() error {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return Replace(path, append(text, 'x'), 0o600)
	}
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for range rounds {
				if err := Exclusively(path, appendByte); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if text, _ := os.ReadFile(path); len(text) != writers*rounds {
		t.Errorf("%d of %d changes are there", len(text), writers*rounds)
	}
}
