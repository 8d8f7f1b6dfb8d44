package proxy

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

func encoded(messages ...pgproto3.FrontendMessage) (stream []byte) {
	for _, message := range messages {
		stream, _ = message.Encode(stream)
	}
	return stream
}

func startup(version uint32, options string) *pgproto3.StartupMessage {
	return &pgproto3.StartupMessage{ProtocolVersion: version, Parameters: map[string]string{"user": "ann", "options": options}}
}

// feed sends bytes as one client's whole life, and returns the reply. The server must hang up, and not panic.
func (s testServer) feed(t *testing.T, stream []byte) []byte {
	socket, err := net.Dial("tcp", s.addr)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = socket.Close() }()
	_ = socket.SetDeadline(time.Now().Add(30 * time.Second))
	go func() {
		_, _ = socket.Write(stream)
		_ = socket.(*net.TCPConn).CloseWrite()
	}()
	reply, err := io.ReadAll(io.LimitReader(socket, 1<<20))
	if errors.Is(err, os.ErrDeadlineExceeded) || strings.Contains(s.log.String(), "msg=panic") {
		t.Fatalf("%v\n%s", err, s.log)
	}
	return reply
}

func FuzzStartup(f *testing.F) {
	f.Add(encoded(startup(pgproto3.ProtocolVersion30, `-c search_path=a,\ "b" --DateStyle=iso,dmy -cwork_mem=1.5GB`)))
	f.Add(encoded(&pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{}, startup(pgproto3.ProtocolVersion32, "")))
	f.Add(encoded(&pgproto3.SSLRequest{}, &pgproto3.CancelRequest{SecretKey: []byte("1234")}))
	f.Add([]byte("GET / HTTP/1.1\r\n\r\n"))
	f.Add([]byte("\x00\x00\x00\x08\x00\x03\x00\x00"))
	f.Add([]byte("\x00\x00\x00\x08\x04\xd2\x16\x2e"))
	server := startServer(f, Limits{})
	f.Fuzz(func(t *testing.T, stream []byte) { server.feed(t, stream) })
}

func FuzzMessages(f *testing.F) {
	for _, sql := range []string{
		"BEGIN; SAVEPOINT a; SET LOCAL TIME ZONE INTERVAL '1' HOUR; ROLLBACK TO a; SHOW ALL; COMMIT AND CHAIN",
		"DECLARE c SCROLL CURSOR FOR VALUES (1), (2); FETCH LAST c; MOVE -1 c; FETCH RELATIVE 0 c; CLOSE ALL",
		"PREPARE p(int) AS SELECT $1; EXPLAIN EXECUTE p(1); DEALLOCATE p; DISCARD ALL",
		"COPY (SELECT 'a' b) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE (b)); DROP TABLE a.b",
	} {
		f.Add(encoded(&pgproto3.Query{String: sql}))
	}
	f.Add(encoded(
		&pgproto3.Parse{Name: "s", Query: "SELECT $1, $2 FROM (VALUES (1), (2)) t", ParameterOIDs: []uint32{23, 1009}},
		&pgproto3.Bind{DestinationPortal: "p", PreparedStatement: "s", ParameterFormatCodes: []int16{1, 0},
			Parameters: [][]byte{{0, 0, 0, 1}, []byte("{a}")}, ResultFormatCodes: []int16{0, 1}},
		&pgproto3.Describe{ObjectType: 'P', Name: "p"}, &pgproto3.Execute{Portal: "p", MaxRows: 1}, &pgproto3.Flush{},
		&pgproto3.Query{String: "FETCH p"}, &pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Sync{}, &pgproto3.FunctionCall{},
	))
	f.Add([]byte("Q\xff\xff\xff\xff"))
	f.Add([]byte("?\x00\x00\x00\x04"))
	server := startServer(f, Limits{})
	f.Fuzz(func(t *testing.T, stream []byte) {
		server.feed(t, append(encoded(startup(pgproto3.ProtocolVersion30, "-c statement_timeout=1s")), stream...))
	})
}

func TestNewerProtocolsAreNegotiatedDown(t *testing.T) {
	server := startServer(t, Limits{})
	hello := startup(pgproto3.ProtocolVersion32, "")
	hello.Parameters["_pq_.later"] = "1"
	want, _ := (&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: []string{"_pq_.later"}}).Encode(nil)
	if reply := server.feed(t, encoded(hello)); !bytes.HasPrefix(reply, want) || !bytes.HasSuffix(reply, []byte("Z\x00\x00\x00\x05I")) {
		t.Errorf("got %q", reply)
	}
	if reply := server.feed(t, encoded(startup(4<<16, ""))); !bytes.Contains(reply, []byte("C0A000")) {
		t.Errorf("got %q", reply)
	}
}
