SELECT backfilled, backfill_key, backfill_horizon, newest_key, rollup_mark FROM cluster WHERE id = :cluster;
