-- Acknowledges a finding at its present amount and severity.
INSERT INTO acknowledgement (finding, time, who, reason, amount, severity)
SELECT number, :now, :who, :reason, amount, severity FROM finding WHERE number = :number;
