// Package httpworker carries fragments over HTTP: one POST each, whose response streams the result.
package httpworker

import (
	"net/http"
	"strings"

	"splitql-proxy/executor/fragment"
)

const (
	fragmentsPath = "/fragments"
	// hintHeader is the name by which Ray Serve routes equal values to one replica. Other fronts can hash it.
	hintHeader = "serve_multiplexed_model_id"
)

// Handler serves fragments to coordinators that have the token. With capacity of them running or
// waiting, it answers 429. GET /health needs no token, and tells nothing.
func Handler(runner fragment.Runner, token string, capacity int) http.Handler {
	places := make(chan struct{}, capacity)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusOK) })
	mux.HandleFunc("POST "+fragmentsPath, func(w http.ResponseWriter, r *http.Request) {
		if given, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); !fragment.SameToken(given, token) {
			http.Error(w, fragment.WrongToken, http.StatusUnauthorized)
			return
		}
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
		default:
			http.Error(w, "too many fragments", http.StatusTooManyRequests)
			return
		}
		f, err := fragment.Read(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		_ = fragment.Answer(r.Context(), w, runner, f) // The coordinator has gone, or will see that the reply is cut short.
	})
	return mux
}
