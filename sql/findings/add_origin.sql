-- Records that a check reports a finding.
INSERT OR IGNORE INTO finding_origin VALUES (:cluster, :scope, :day, :number);
