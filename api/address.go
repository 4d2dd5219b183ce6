package api

import (
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Network is a range of IP addresses, written as 10.0.0.0/8 or as one address.
type Network struct{ netip.Prefix }

// UnmarshalText reads a flag's value.
func (n *Network) UnmarshalText(text []byte) (err error) {
	written := strings.TrimSpace(string(text))
	if one, err := netip.ParseAddr(written); err == nil {
		n.Prefix = netip.PrefixFrom(one, one.BitLen())
		return nil
	}
	if n.Prefix, err = netip.ParsePrefix(written); err != nil {
		return errors.New("expected IP addresses or ranges, such as 127.0.0.1,10.0.0.0/8")
	}
	return nil
}

// clientAddress is the nearest address on a request's way that is not a trusted
// proxy's. Each proxy appends its peer to X-Forwarded-For, so whatever stands to
// the left of that address was written by the client.
func clientAddress(r *http.Request, trusted []Network) netip.Addr {
	address := parseAddress(r.RemoteAddr)
	hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	for slices.ContainsFunc(trusted, func(n Network) bool { return n.Contains(address) }) {
		comma := strings.LastIndexByte(hops, ',')
		before := parseAddress(hops[comma+1:])
		if !before.IsValid() {
			break
		}
		address, hops = before, hops[:max(comma, 0)]
	}
	return address
}

// parseAddress allows for a port, which some proxies write too.
func parseAddress(text string) netip.Addr {
	text = strings.TrimSpace(text)
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
