package link

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	wire "github.com/jeroenrinzema/psql-wire"
	"github.com/jeroenrinzema/psql-wire/pkg/types"

	"splitql-proxy/internal/pgerr"
)

// tlsRecord is the first byte of a client that starts TLS without asking.
const tlsRecord = 0x16

var silent = slog.New(slog.DiscardHandler)

// Hello is a client's opening message: a request to cancel, or one to log in.
type Hello struct {
	// Cancel is the key of the session whose statement should stop, or nil.
	Cancel *Key
	// TLS is nil unless the connection is encrypted.
	TLS *tls.ConnectionState
	// Server is the address that the client reached.
	Server string

	version types.Version
}

// Key identifies a session to a client that wants to cancel its statement.
type Key struct{ PID, Secret int32 }

// Handshake reads a client's opening message, after starting TLS if it asks and there is a
// certificate. The caller closes the socket if it takes too long. Once ctx ends, writes stop waiting.
func Handshake(ctx context.Context, socket net.Conn, certificate *tls.Certificate) (*Conn, Hello, error) {
	var hello Hello
	server, err := wire.NewServer(nil, wire.Logger(silent), wire.MessageBufferSize(readBufferBytes),
		wire.CancelRequest(func(_ context.Context, pid, secret int32) error {
			hello.Cancel = &Key{pid, secret}
			return nil
		}))
	if err != nil {
		return nil, hello, err
	}
	first := make([]byte, 1)
	if _, err := io.ReadFull(socket, first); err != nil {
		return nil, hello, gone(err)
	}
	socket = &opening{Conn: socket, unread: first}
	if certificate != nil {
		config := &tls.Config{Certificates: []tls.Certificate{*certificate}, NextProtos: []string{"postgresql"},
			MinVersion: tls.VersionTLS12, SessionTicketsDisabled: true}
		if first[0] == tlsRecord {
			socket = tls.Server(socket, config)
		} else {
			server.TLSConfig = config
		}
	}

	c := &Conn{ctx: ctx}
	c.socket, hello.version, c.frames, err = server.Handshake(socket)
	if err != nil && hello.version == types.VersionCancel {
		// psql-wire leaves a cancel request unread if it follows a refusal of TLS.
		hello.Cancel = &Key{}
		if hello.Cancel.PID, err = c.frames.GetInt32(); err == nil {
			hello.Cancel.Secret, err = c.frames.GetInt32()
		}
	}
	if err != nil {
		return nil, hello, gone(err)
	}
	c.input = c.frames.Buffer.(*bufio.Reader)
	if encrypted, ok := c.socket.(*tls.Conn); ok {
		hello.TLS = new(encrypted.ConnectionState())
	}
	hello.Server = socket.LocalAddr().String()
	context.AfterFunc(ctx, c.hurry)
	return c, hello, nil
}

// opening replays the byte that was read to tell TLS from plain text, and bounds the negotiation,
// which psql-wire would repeat for ever with a new buffer each time.
type opening struct {
	net.Conn
	unread  []byte
	answers int
}

func (o *opening) Read(p []byte) (int, error) {
	if len(o.unread) == 0 {
		return o.Conn.Read(p)
	}
	n := copy(p, o.unread)
	o.unread = o.unread[n:]
	return n, nil
}

func (o *opening) Write(p []byte) (int, error) {
	// Only the answers to requests for GSSAPI and TLS are one byte long.
	if len(p) == 1 {
		if o.answers++; o.answers > 2 {
			return 0, errors.New("encryption was negotiated too often")
		}
	}
	return o.Conn.Write(p)
}

// Startup returns the parameters of a request to log in, and settles on protocol 3.0.
func (c *Conn) Startup(hello Hello) (map[string]string, error) {
	if hello.version.Major() != 3 {
		return nil, pgerr.New(pgerr.FeatureNotSupported, "unsupported frontend protocol %d.%d: server supports 3.0 to 3.0",
			hello.version.Major(), hello.version.Minor())
	}
	params := map[string]string{}
	var extensions []string
	for {
		name, err := c.frames.GetString()
		if err == nil && name == "" {
			break
		}
		value, err := c.frames.GetString()
		if err != nil {
			return nil, pgerr.New(pgerr.ProtocolViolation, "invalid startup packet layout: expected terminator as last byte")
		}
		if strings.HasPrefix(name, "_pq_.") {
			extensions = append(extensions, name)
		} else {
			params[name] = value
		}
	}
	if hello.version.Minor() > 0 || len(extensions) > 0 {
		c.Send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: extensions})
	}
	return params, nil
}
