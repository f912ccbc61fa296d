//go:build unix

package postgres

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// Pooled starts a PgBouncer in front of the server, with its default settings but for the pool mode.
// It gives the URL of the database that Server.URL names.
// Without PgBouncer, t is the test that is skipped, which may be a subtest of the server's.
func (s *Server) Pooled(t testing.TB, mode string) string {
	t.Helper()
	program, port := programs.Find(t, "pgbouncer"), programs.FreePort(t)
	base := filepath.Join(filepath.Dir(s.data), "pgbouncer-"+port)
	settings := fmt.Appendf(nil, `[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %[3]s.users
logfile = %[3]s.log
pool_mode = %[4]s
`, s.port, port, base, mode)
	s.must(errors.Join(s.writeFile(base+".ini", settings), s.writeFile(base+".users", fmt.Appendf(nil, "%q %q\n", "gate", Password))), nil)
	pooler := s.command(program, base+".ini")
	s.must(pooler.Start(), nil)
	s.t.Cleanup(func() {
		_ = pooler.Process.Kill()
		_ = pooler.Wait()
	})
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		connection, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err == nil {
			connection.Close()
			return address(port, "postgres")
		}
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(base + ".log")
			s.must(err, log)
		}
	}
}

// writeFile makes a file that the server's user can read.
func (s *Server) writeFile(path string, content []byte) error {
	if err := os.WriteFile(path, content, 0o600); err != nil || s.user == nil {
		return err
	}
	return os.Chown(path, int(s.user.Uid), int(s.user.Gid))
}
