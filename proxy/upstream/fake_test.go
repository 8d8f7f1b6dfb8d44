package upstream

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"splitql-proxy/proxy/link"
	"splitql-proxy/proxy/settings"
)

// fakeUpstream speaks just enough of the protocol to log the statements that reach it.
type fakeUpstream struct {
	mu sync.Mutex
	// refusal is the SQLSTATE that logins fail with, or "".
	refusal string
	latest  net.Conn
	ran     []string
}

const fakePID = 4242

func startFake(t *testing.T) (*fakeUpstream, *Server) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	f := &fakeUpstream{}
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go f.serve(socket)
		}
	}()
	server, err := New("postgres://app@"+listener.Addr().String()+"/shop?sslmode=disable", []string{"test_*"})
	if err != nil {
		t.Fatal(err)
	}
	return f, server
}

func fatal(code string) *pgproto3.ErrorResponse {
	return &pgproto3.ErrorResponse{Severity: "FATAL", Code: code, Message: "no"}
}

func (f *fakeUpstream) locked(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fakeUpstream) refuse(code string) { f.locked(func() { f.refusal = code }) }

// hangUp closes the latest connection, after an error unless code is "".
func (f *fakeUpstream) hangUp(code string) {
	f.locked(func() {
		if code != "" {
			message, _ := fatal(code).Encode(nil)
			_, _ = f.latest.Write(message)
		}
		_ = f.latest.Close()
	})
}

// take returns what has run since the last call, but for the reading of state.
func (f *fakeUpstream) take() (ran string) {
	f.locked(func() { ran, f.ran = strings.Join(f.ran, "; "), nil })
	return ran
}

func (f *fakeUpstream) serve(socket net.Conn) {
	defer func() { _ = socket.Close() }()
	backend := pgproto3.NewBackend(socket, socket)
	first, err := backend.ReceiveStartupMessage()
	if _, logsIn := first.(*pgproto3.StartupMessage); err != nil || !logsIn {
		return
	}
	var refusal, parsed string
	if f.locked(func() { refusal, f.latest = f.refusal, socket }); refusal != "" {
		backend.Send(fatal(refusal))
		_ = backend.Flush()
		return
	}
	backend.Send(&pgproto3.AuthenticationOk{})
	backend.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
	for backend.Flush() == nil {
		message, err := backend.Receive()
		if err != nil {
			return
		}
		switch m := message.(type) {
		case *pgproto3.Parse:
			parsed = m.Query
			backend.Send(&pgproto3.ParseComplete{})
		case *pgproto3.Bind:
			backend.Send(&pgproto3.BindComplete{})
		case *pgproto3.Close:
			backend.Send(&pgproto3.CloseComplete{})
		case *pgproto3.Execute:
			f.execute(backend, parsed)
		case *pgproto3.Describe:
			backend.Send(&pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, 5+len(tracked))})
		case *pgproto3.Sync:
			backend.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
		}
	}
}

func (f *fakeUpstream) execute(backend *pgproto3.Backend, sql string) {
	state := make([][]byte, 5+len(tracked))
	state[2], state[4+slices.Index(tracked, "timezone")] = []byte(`["public"]`), []byte("Asia/Tokyo")
	state[3] = []byte{}
	switch sql {
	case profileSQL:
		state[0], state[1] = []byte("4242"), []byte("C")
		backend.Send(&pgproto3.DataRow{Values: state})
	case stateSQL, restorableStateSQL:
		state[0] = []byte("0")
		backend.Send(&pgproto3.DataRow{Values: state})
	default:
		f.locked(func() { f.ran = append(f.ran, sql) })
	}
	backend.Send(&pgproto3.CommandComplete{CommandTag: []byte("OK")})
}

// fakeClient is a client between statements, in an implicit transaction.
type fakeClient struct {
	settings settings.Session
	pid      int32
	life     context.Context
	end      context.CancelCauseFunc
}

func (c *fakeClient) Transaction() Transaction {
	return Transaction{Implicit: true, Origin: &c.settings}
}
func (c *fakeClient) Settings() *settings.Session { return &c.settings }
func (c *fakeClient) SetClock(time.Time)          {}
func (c *fakeClient) SetPID(pid int32)            { c.pid = pid }
func (c *fakeClient) End(reason error)            { c.end(reason) }

func open(t *testing.T, server *Server, database string, startup ...settings.Pair) (*Session, *fakeClient, error) {
	client := &fakeClient{}
	client.life, client.end = context.WithCancelCause(t.Context())
	client.settings, _ = settings.New("anyone", 1, nil) // only a bad setting fails
	theirs, ours := net.Pipe()
	t.Cleanup(func() { _ = theirs.Close() })
	go func() {
		hello, _ := (&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30}).Encode(nil)
		_, _ = theirs.Write(hello)
	}()
	socket, _, err := link.Handshake(client.life, ours, nil)
	if err != nil {
		t.Fatal(err)
	}
	session, err := server.Open(t.Context(), client.life, Login{server.Account(), database, startup}, client, socket, slog.New(slog.DiscardHandler))
	if err == nil {
		t.Cleanup(session.Close)
	}
	return session, client, err
}
