package sim

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"path"
	"strings"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
)

const (
	downloadRetries = 9
	maxChecksumFile = 1 << 20
)

var errRemote = errors.New("the simulator downloads only from loopback addresses, unless run with --allow-remote-images")

// downloader makes the requests of Ironic's conductor and of its agent.
type downloader struct {
	client *http.Client
	pause  time.Duration
}

func newDownloader(allowRemote bool, pause time.Duration) *downloader {
	dialer := &net.Dialer{Timeout: time.Minute}
	// The check sits in the dialer, with no proxy, so that it covers redirects and checksum URLs.
	dial := func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		if !allowRemote {
			if address, err = loopbackOnly(address); err != nil {
				return nil, err
			}
		}
		return dialer.DialContext(ctx, network, address)
	}
	return &downloader{pause: pause, client: &http.Client{Timeout: time.Hour, Transport: &http.Transport{
		DialContext: dial, ResponseHeaderTimeout: time.Minute, DisableCompression: true,
		MaxIdleConnsPerHost: workers, IdleConnTimeout: time.Minute,
	}}}
}

// loopbackOnly returns a loopback address as a literal, and refuses any other without looking it up.
func loopbackOnly(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", err
	}
	if strings.EqualFold(host, "localhost") {
		return net.JoinHostPort("127.0.0.1", port), nil
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return "", errRemote
	}
	return address, nil
}

// fetch downloads and verifies an image, and returns its digest. The digest is
// empty where there is nothing to verify: OCI images, live ISOs and custom deploys.
func (d *downloader) fetch(ctx context.Context, image *metal3.Image) (string, error) {
	if image.URL == "" || image.IsOCI() {
		return "", nil
	}
	checksum, algorithm, err := image.GetChecksum()
	if err != nil {
		return "", err
	}
	var name string
	err = d.request(ctx, http.MethodHead, image.URL, func(resp *http.Response) error {
		name = path.Base(firstRequest(resp).URL.Path)
		if resp.ContentLength < 0 {
			return errors.New("the answer to HEAD has no Content-Length")
		}
		return nil
	})
	if err != nil || image.IsLiveISO() {
		return "", err
	}
	if strings.Contains(checksum, "://") {
		if checksum, err = d.fetchChecksum(ctx, checksum, name); err != nil {
			return "", err
		}
	}
	hash, err := newHash(algorithm, checksum)
	if err != nil {
		return "", err
	}
	return checksum, d.get(ctx, image.URL, func(resp *http.Response) error {
		hash.Reset()
		if _, err := io.Copy(hash, resp.Body); err != nil {
			return err
		}
		if got := hex.EncodeToString(hash.Sum(nil)); got != checksum {
			return fmt.Errorf("the checksum of %s is %s, not %s", name, got, checksum)
		}
		return nil
	})
}

func firstRequest(resp *http.Response) *http.Request {
	for resp.Request.Response != nil {
		resp = resp.Request.Response
	}
	return resp.Request
}

func (d *downloader) fetchChecksum(ctx context.Context, url, imageName string) (string, error) {
	var file []byte
	err := d.get(ctx, url, func(resp *http.Response) (err error) {
		file, err = io.ReadAll(io.LimitReader(resp.Body, maxChecksumFile))
		return err
	})
	if err != nil {
		return "", err
	}
	return findChecksum(string(file), imageName)
}

// get retries as the agent does: anything but a 4xx answer, and always from the first byte.
func (d *downloader) get(ctx context.Context, url string, read func(*http.Response) error) error {
	for try := 0; ; try++ {
		err := d.request(ctx, http.MethodGet, url, read)
		status, answered := errors.AsType[statusError](err)
		if err == nil || try == downloadRetries || errors.Is(err, errRemote) || answered && status/100 == 4 {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(d.pause):
		}
	}
}

type statusError int

func (e statusError) Error() string { return fmt.Sprintf("got HTTP status %d, not 200", int(e)) }

func (d *downloader) request(ctx context.Context, method, url string, read func(*http.Response) error) error {
	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return errors.New("the image or checksum URL is malformed")
	}
	resp, err := d.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %w", method, req.URL.Redacted(), statusError(resp.StatusCode))
	}
	return read(resp)
}
