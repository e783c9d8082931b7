// Package webhook posts signed JSON to a URL.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"drover/internal/client/outbound"
)

const timeout = 10 * time.Second

// The headers of a delivery.
const (
	// SignatureHeader holds Signature of the body.
	SignatureHeader = "X-Drover-Signature-256"
	// DeliveryHeader is the same in every attempt, so that a receiver can drop repeats.
	DeliveryHeader = "X-Drover-Delivery"
)

// Config says where to deliver.
type Config struct {
	// URL may itself be a secret: errors name only its host.
	URL string
	// Secret signs the body. Without one there is no signature.
	Secret    string
	UserAgent string
	// Transport may be nil.
	Transport http.RoundTripper
}

// Signature is "sha256=" and the body's HMAC-SHA256 in hex.
func Signature(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// Send posts the body, with a few quick retries. Only a 2xx is a success; redirects are not followed.
func Send(ctx context.Context, cfg Config, deliveryID string, body []byte) error {
	_, err := deliver(ctx, cfg, deliveryID, body, func(client *http.Client, request *http.Request) ([]byte, error) {
		response, err := outbound.Do(client, request)
		if err == nil {
			response.Body.Close()
		}
		return nil, err
	})
	return err
}

// Call is Send that returns the answer, if it has at most limit bytes.
func Call(ctx context.Context, cfg Config, deliveryID string, body []byte, limit int64) ([]byte, error) {
	return deliver(ctx, cfg, deliveryID, body, func(client *http.Client, request *http.Request) ([]byte, error) {
		return outbound.Read(client, request, limit)
	})
}

func deliver(ctx context.Context, cfg Config, deliveryID string, body []byte, send func(*http.Client, *http.Request) ([]byte, error)) ([]byte, error) {
	target, err := url.Parse(cfg.URL)
	if err != nil || !outbound.IsWeb(target) {
		return nil, errors.New("the webhook's URL must look like https://host/path")
	}
	client := outbound.NewClient(cmp.Or(cfg.Transport, outbound.Paired), timeout)
	answer, err := outbound.Retry(ctx, func() ([]byte, error) {
		request, err := newRequest(ctx, cfg, deliveryID, body)
		if err != nil {
			return nil, err
		}
		return send(client, request)
	})
	if err != nil {
		return nil, fmt.Errorf("webhook on %s: %w", target.Host, err)
	}
	return answer, nil
}

func newRequest(ctx context.Context, cfg Config, deliveryID string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, cfg.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", cfg.UserAgent)
	request.Header.Set(DeliveryHeader, deliveryID)
	if cfg.Secret != "" {
		request.Header.Set(SignatureHeader, Signature(cfg.Secret, body))
	}
	return request, nil
}
