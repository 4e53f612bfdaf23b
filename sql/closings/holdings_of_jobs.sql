SELECT * FROM closed_holding WHERE closing = :closing AND job BETWEEN :first AND :last ORDER BY job, position;
