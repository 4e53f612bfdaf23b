INSERT OR REPLACE INTO event (cluster, node, time_start, time_end, state, tres, cluster_nodes, reason, seen)
VALUES (:cluster, :node, :start, :end, :state, :tres, :cluster_nodes, :reason, :run);
