UPDATE cluster
   SET backfilled = :backfilled, backfill_key = :backfill_key, backfill_horizon = :backfill_horizon,
       newest_key = :newest_key, rollup_mark = :rollup_mark
 WHERE id = :cluster;
