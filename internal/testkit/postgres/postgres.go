//go:build unix

// Package postgres runs a real PostgreSQL server for a test, on loopback.
package postgres

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// Password is that of the server's only user.
const Password = "s3cret-of-the-database"

// Server is running, unless it has been stopped.
type Server struct {
	// URL is that of an empty database.
	URL string

	t               testing.TB
	bin, data, port string
	user            *syscall.Credential
}

// Start makes a server that ends with the test.
func Start(t testing.TB) *Server {
	t.Helper()
	// The server refuses to run as root, and another user may enter neither the checkout nor the test's own folder.
	initdb, unresolved := filepath.EvalSymlinks(programs.Find(t, "initdb"))
	folder, err := os.MkdirTemp("/tmp", "postgres")
	s := &Server{t: t, bin: filepath.Dir(initdb), data: filepath.Join(folder, "data"), port: programs.FreePort(t)}
	s.must(errors.Join(unresolved, err), nil)
	t.Cleanup(func() {
		_, _ = s.run("pg_ctl", "stop", "-m", "immediate") // it may be stopped already
		os.RemoveAll(folder)
	})
	password := filepath.Join(folder, "password")
	s.must(os.WriteFile(password, []byte(Password), 0o600), nil)
	if os.Geteuid() == 0 {
		const nobody = 65534
		s.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		s.must(errors.Join(os.Chown(folder, nobody, nobody), os.Chown(password, nobody, nobody)), nil)
	}
	s.do("initdb", "--no-sync", "--username=gate", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--pwfile="+password)
	s.Resume()
	s.URL = address(s.port, "postgres")
	// Hashing the password is most of what a connection costs, and some tests make thousands.
	s.exec(`SELECT set_config(name, '1', false) FROM pg_settings WHERE name = 'scram_iterations'; ALTER ROLE gate PASSWORD '` + Password + `'`)
	return s
}

func address(port, database string) string {
	return "postgres://gate:" + Password + "@127.0.0.1:" + port + "/" + database + "?sslmode=disable"
}

// NewDatabase gives the URL of another empty database.
func (s *Server) NewDatabase(name, encoding string) string {
	s.do("createdb", "--maintenance-db="+s.URL, "--template=template0", "--encoding="+encoding, name)
	return address(s.port, name)
}

// NewSchema gives the URL of another empty schema, which is far quicker to make than a database.
func (s *Server) NewSchema(name string) string {
	s.exec("CREATE SCHEMA " + name)
	return s.URL + "&search_path=" + name
}

func (s *Server) exec(script string) {
	connection, err := pgx.Connect(s.t.Context(), s.URL)
	s.must(err, nil)
	defer connection.Close(s.t.Context())
	_, err = connection.Exec(s.t.Context(), script)
	s.must(err, nil)
}

// Crash stops the server with no time to finish anything.
func (s *Server) Crash() { s.do("pg_ctl", "stop", "-m", "immediate") }

// Resume starts it, and waits until it takes connections.
func (s *Server) Resume() {
	s.do("pg_ctl", "start", "-l", s.data+".log", "-o", "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -p "+s.port)
}

func (s *Server) run(name string, args ...string) ([]byte, error) {
	return s.command(filepath.Join(s.bin, name), args...).CombinedOutput()
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env, command.SysProcAttr = "/", append(os.Environ(), "PGDATA="+s.data), &syscall.SysProcAttr{Credential: s.user}
	return command
}

func (s *Server) do(name string, args ...string) {
	printed, err := s.run(name, args...)
	s.must(err, printed)
}

func (s *Server) must(err error, printed []byte) {
	if err != nil {
		s.t.Fatalf("%v\n%s", err, printed)
	}
}
