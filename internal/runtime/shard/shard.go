// Package shard splits work between processes by qontract-reconcile's hash.
package shard

import (
	"crypto/md5"
	"math/big"
)

// Shard is one of Count processes, numbered from 0. The zero value has every key.
type Shard struct {
	Count, ID int
}

// Has reports whether a key belongs to this shard.
func (s Shard) Has(key string) bool {
	if s.Count <= 1 {
		return true
	}
	sum := md5.Sum([]byte(key))
	n := new(big.Int).SetBytes(sum[:])
	return n.Mod(n, big.NewInt(int64(s.Count))).Int64() == int64(s.ID)
}
