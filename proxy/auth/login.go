package auth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/link"
)

// Login has a client prove that it knows a user's password. If the connection uses TLS,
// certificate is the one that it was shown, and the client may bind its proof to it.
func (users Users) Login(ctx context.Context, conn *link.Conn, name string, certificate *tls.Certificate) error {
	// The name in the startup message counts, not the one inside the exchange.
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return users.credentials(name), nil })
	if err != nil {
		return err
	}
	mechanisms, conversation := []string{mechanism}, server.NewConversation()
	if certificate != nil {
		binding, err := scram.NewTLSServerEndpointBinding(&tls.ConnectionState{PeerCertificates: []*x509.Certificate{certificate.Leaf}})
		if err == nil { // not every kind of signature has a binding
			mechanisms, conversation = []string{mechanism + "-PLUS", mechanism}, server.NewConversationWithChannelBinding(binding)
		}
	}

	var first pgproto3.SASLInitialResponse
	if err := ask(ctx, conn, &pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms}, &first); err != nil {
		return err
	}
	challenge, err := conversation.Step(string(first.Data))
	if err != nil || !slices.Contains(mechanisms, first.AuthMechanism) {
		return errMalformed()
	}
	var proof pgproto3.SASLResponse
	if err := ask(ctx, conn, &pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, &proof); err != nil {
		return err
	}
	signature, err := conversation.Step(string(proof.Data))
	if err != nil || !conversation.Valid() {
		return pgerr.New(pgerr.InvalidPassword, `password authentication failed for user "%s"`, name)
	}
	conn.Send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	return nil
}

func errMalformed() error { return pgerr.New(pgerr.ProtocolViolation, "malformed SCRAM message") }

func ask(ctx context.Context, conn *link.Conn, question pgproto3.BackendMessage, answer pgproto3.FrontendMessage) error {
	conn.Send(question)
	if err := conn.Flush(); err != nil {
		return err
	}
	kind, body, err := conn.Receive(ctx, 0)
	if err != nil {
		return err
	}
	if kind != 'p' || answer.Decode(body) != nil {
		return errMalformed()
	}
	return nil
}
