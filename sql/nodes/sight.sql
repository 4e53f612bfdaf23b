INSERT INTO node_sighting (cluster, node, tres, count, first_seen) VALUES (:cluster, :node, :tres, :count, :time)
    ON CONFLICT (cluster, node, tres) DO UPDATE
   SET count = max(count, excluded.count), first_seen = min(first_seen, excluded.first_seen)
 WHERE count < excluded.count OR first_seen > excluded.first_seen;
