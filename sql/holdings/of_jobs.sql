SELECT * FROM holding WHERE job BETWEEN :first AND :last ORDER BY job, position;
