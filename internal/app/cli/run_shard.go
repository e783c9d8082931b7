package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/runtime/shard"
)

func declareShard(cmd *cobra.Command, s *shard.Shard, work string) {
	s.Count = 1
	cmd.Flags().Var((*positive)(&s.Count), "shards", "number of processes that share the "+work)
	cmd.Flags().IntVar(&s.ID, "shard-id", 0, "which of the shards this is, from 0")
	complete(cmd, "shards")
	complete(cmd, "shard-id")
}

func checkShard(s shard.Shard) error {
	if s.ID < 0 || s.ID >= s.Count {
		return usagef("--shard-id is %d, but with --shards %d it must be from 0 to %d", s.ID, s.Count, s.Count-1)
	}
	return nil
}

func unsharedState(where place) error {
	return usagef("--shards needs state that all shards share, and %s is a SQLite file: give --state s3://BUCKET", where.path)
}
