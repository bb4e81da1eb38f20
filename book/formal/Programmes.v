(** * The machines' programmes, as their chapters print them

    Each theorem restates one of Duals.v. Its two sets are generated from a page's primal and dual,
    with all their variables and constraints. Row [n] of [Phi] holds the features of example [n].
    By [kernel_features] in Spectral.v, every valid kernel has such features. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum Rstruct ring.
From Kernelbook Require Import Numbers Vectors Machines Duals.
Import Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Lemma boxP (I : Type) (a : I -> real) C :
  (forall n, 0 <= a n <= C) <-> (forall n, 0 <= a n) /\ (forall n, a n <= C).
Proof. by split=> [box|[low high] n]; [split=> n; case/andP: (box n) | rewrite low high]. Qed.

Lemma gram_form_transposed N M (Phi : 'I_N -> vector M) a :
  sqnorm (combination a Phi) = \sum_i (\sum_j a j * (\sum_k Phi j k * Phi i k)) * a i.
Proof.
rewrite gram_form; apply: eq_bigr => i _; rewrite mulrC; congr (_ * _).
by apply: eq_bigr => j _; rewrite mulrC; congr (_ * _); apply: dotC.
Qed.

(** In words: For the hard margin on separable data, there exist a minimum of the primal and a
    maximum of the dual. The formulas are their constraints, and the equality of their two values.
    *)
Theorem hard_margin_no_gap (N M : nat) (Phi : 'I_N -> vector M) (t : vector N)
    (u : vector M) (c : real) :
  given (forall i, t i * ((\sum_j Phi i j * u j) + c) >= 1) ->
  printed (no_gap
    (fun value => exists (w : vector M) (b : real),
       (forall i, t i * ((\sum_j Phi i j * w j) + b) >= 1) /\
       value = (\sum_i w i ^+ 2) / 2)
    (fun value => exists (a : vector N),
       (forall i, a i >= 0) /\ (\sum_i a i * t i = 0) /\
       value = (\sum_i a i)
               - (\sum_i a i * t i * (\sum_j (\sum_k Phi i k * Phi j k) * (a j * t j))) / 2)).
Proof.
move=> separated; apply: (no_gap_same (@hard_margin_duality _ _ Phi t _)) => // [|v].
  by exists u, c.
split=> [[a [? ? ->]]|[a [? [? ->]]]]; exists a; by rewrite /energy gram_form.
Qed.

(** In words: For the soft margin on any data, there exist a minimum of the primal and a maximum of
    the dual. The formulas are their constraints, and the equality of their two values. *)
Theorem soft_margin_no_gap (N M : nat) (Phi : 'I_N -> vector M) (t : vector N) (C : real) :
  given (C > 0) ->
  printed (no_gap
    (fun value => exists (w : vector M) (b : real) (xi : vector N),
       (forall i, t i * ((\sum_j Phi i j * w j) + b) >= 1 - xi i) /\ (forall i, xi i >= 0) /\
       value = (\sum_i w i ^+ 2) / 2 + C * (\sum_i xi i))
    (fun value => exists (a : vector N),
       (forall i, a i >= 0) /\ (forall i, a i <= C) /\ (\sum_i a i * t i = 0) /\
       value = (\sum_i a i)
               - (\sum_i a i * t i * (\sum_j (\sum_k Phi i k * Phi j k) * (a j * t j))) / 2)).
Proof.
move=> /ltW/(soft_margin_duality Phi t)/no_gap_same; apply=> v.
  by split=> [[w [b [xi [? ? ->]]]]|[w [b [xi [? [? ->]]]]]]; exists w, b, xi.
split=> [[a [/boxP[? ?] ? ->]]|[a [? [? [? ->]]]]]; exists a; rewrite /energy gram_form //.
by split=> //; apply/boxP.
Qed.

(** In words: For the $\nu$-SVM on any data with large enough classes, there exist a minimum of the
    primal and a maximum of the dual. The formulas are their constraints, and the equality of their
    two values. *)
Theorem nu_svm_no_gap (N M : nat) (Phi : 'I_N -> vector M) (t : vector N) (nu : real) :
  given (N >= 1)%N -> given (nu > 0) -> given (forall i, t i = 1 \/ t i = - (1)) ->
  given (nu <= 2 * ((\sum_i (1 + t i)) / 2) / N%:R) ->
  given (nu <= 2 * ((\sum_i (1 - t i)) / 2) / N%:R) ->
  printed (no_gap
    (fun value => exists (w : vector M) (b : real) (xi : vector N) (rho : real),
       (forall i, t i * ((\sum_j Phi i j * w j) + b) >= rho - xi i) /\ (forall i, xi i >= 0) /\
       (rho >= 0) /\
       value = (\sum_i w i ^+ 2) / 2 - nu * rho + (\sum_i xi i) / N%:R)
    (fun value => exists (a : vector N),
       (forall i, a i >= 0) /\ (forall i, a i <= 1 / N%:R) /\ (\sum_i a i * t i = 0) /\
       (\sum_i a i >= nu) /\
       value = - ((\sum_i a i * t i * (\sum_j (\sum_k Phi i k * Phi j k) * (a j * t j))) / 2))).
Proof.
move=> N_gt0 nu_gt0 signs; rewrite ![2 * _]mulrC !divfK ?nat_neq0 // div1r => positives negatives.
have /(nu_svm_duality Phi)/no_gap_same := nu_svm_feasible N_gt0 nu_gt0 signs positives negatives.
apply=> v.
  by split=> [[w [b [rho [xi [? ? ? ->]]]]]|[w [b [xi [rho [? [? [? ->]]]]]]]];
    [exists w, b, xi, rho | exists w, b, rho, xi].
split=> [[a [[/boxP[? ?] ? ?] ->]]|[a [? [? [? [? ->]]]]]]; exists a; rewrite /energy gram_form //.
by do 2!split=> //; apply/boxP.
Qed.

(** In words: For support vector regression on any data, there exist a minimum of the primal and a
    maximum of the dual. The formulas are their constraints, and the equality of their two values.
    *)
Theorem svr_no_gap (N M : nat) (Phi : 'I_N -> vector M) (t : vector N) (C epsilon : real) :
  given (C > 0) ->
  printed (no_gap
    (fun value => exists (w : vector M) (b : real) (xi : vector N) (xi_hat : vector N),
       (forall i, t i <= (\sum_j Phi i j * w j) + b + epsilon + xi i) /\
       (forall i, (\sum_j Phi i j * w j) + b <= t i + epsilon + xi_hat i) /\
       (forall i, xi i >= 0) /\ (forall i, xi_hat i >= 0) /\
       value = (\sum_i w i ^+ 2) / 2 + C * (\sum_i (xi i + xi_hat i)))
    (fun value => exists (a : vector N) (a_hat : vector N),
       (forall i, a i >= 0) /\ (forall i, a i <= C) /\ (forall i, a_hat i >= 0) /\
       (forall i, a_hat i <= C) /\ (\sum_i (a i - a_hat i) = 0) /\
       value = (\sum_i (a i - a_hat i) * t i) - epsilon * (\sum_i (a i + a_hat i))
               - (\sum_i (a i - a_hat i) *
                         (\sum_j (\sum_k Phi i k * Phi j k) * (a j - a_hat j))) / 2)).
Proof.
move=> /ltW/(svr_duality Phi t epsilon)/no_gap_same; apply=> v.
  split=> [[w [b [xi [xi' [inside ->]]]]]|[w [b [xi [xi' [? [? [? [? ->]]]]]]]]];
    exists w, b, xi, xi'.
    by do 4 (split; first by move=> n; case: (inside n)).
  by split=> // n; rewrite /dot; split.
split=> [[a [a' [[/boxP[? ?] /boxP[? ?] ?] ->]]]|[a [a' [? [? [? [? [? ->]]]]]]]];
  exists a, a'; rewrite /energy gram_form //.
by do 2!split=> //; apply/boxP.
Qed.

(** In words: For $\nu$-SVR on any data, there exist a minimum of the primal and a maximum of the
    dual. The formulas are their constraints, and the equality of their two values. *)
Theorem nu_svr_no_gap (N M : nat) (Phi : 'I_N -> vector M) (t : vector N) (C nu : real) :
  given (C > 0) -> given (nu > 0) ->
  printed (no_gap
    (fun value => exists (w : vector M) (b : real) (xi : vector N) (xi_hat : vector N) (tube :
         real),
       (forall i, t i <= (\sum_j Phi i j * w j) + b + tube + xi i) /\
       (forall i, (\sum_j Phi i j * w j) + b <= t i + tube + xi_hat i) /\
       (forall i, xi i >= 0) /\ (forall i, xi_hat i >= 0) /\ (tube >= 0) /\
       value = (\sum_i w i ^+ 2) / 2 + C * (nu * tube + (\sum_i (xi i + xi_hat i)) / N%:R))
    (fun value => exists (a : vector N) (a_hat : vector N),
       (forall i, a i >= 0) /\ (forall i, a i <= C / N%:R) /\ (forall i, a_hat i >= 0) /\
       (forall i, a_hat i <= C / N%:R) /\ (\sum_i (a i - a_hat i) = 0) /\
       (\sum_i (a i + a_hat i) <= nu * C) /\
       value = (\sum_i (a i - a_hat i) * t i)
               - (\sum_i (a i - a_hat i) *
                         (\sum_j (\sum_k Phi i k * Phi j k) * (a j - a_hat j))) / 2)).
Proof.
move=> /ltW C_ge0 /ltW/(nu_svr_duality Phi t C_ge0)/no_gap_same; apply=> v.
  split=> [[w [b [eps [xi [xi' [inside ? ->]]]]]]|[w [b [xi [xi' [eps [? [? [? [? [? ->]]]]]]]]]]].
    by exists w, b, xi, xi', eps; do 4 (split; first by move=> n; case: (inside n)).
  by exists w, b, eps, xi, xi'; split=> // n; rewrite /dot; split.
split=> [[a [a' [[/boxP[? ?] /boxP[? ?] ?] ? ->]]]|[a [a' [? [? [? [? [? [? ->]]]]]]]]];
  exists a, a'; rewrite /energy gram_form //.
by do 2!split=> //; apply/boxP.
Qed.

(** In words: For the one-class SVM on any data, there exist a minimum of the primal and a maximum
    of the dual. The formulas are their constraints, and the equality of their two values. *)
Theorem one_class_no_gap (N M : nat) (Phi : 'I_N -> vector M) (nu : real) :
  given (N >= 1)%N -> given (nu > 0) -> given (nu <= 1) ->
  printed (no_gap
    (fun value => exists (w : vector M) (rho : real) (xi : vector N),
       (forall i, \sum_j Phi i j * w j >= rho - xi i) /\ (forall i, xi i >= 0) /\
       value = (\sum_i w i ^+ 2) / 2 - rho + 1 / (nu * N%:R) * (\sum_i xi i))
    (fun value => exists (a : vector N),
       (\sum_i a i = 1) /\ (forall i, a i >= 0) /\ (forall i, a i <= 1 / (nu * N%:R)) /\
       value = - ((\sum_i (\sum_j a j * (\sum_k Phi j k * Phi i k)) * a i) / 2))).
Proof.
move=> N_gt0 nu_gt0 /(one_class_duality Phi N_gt0 nu_gt0)/no_gap_same; apply=> v.
  by split=> [[w [rho [xi [? ? ->]]]]|[w [rho [xi [? [? ->]]]]]]; exists w, rho, xi.
split=> [[a [/boxP[? ?] ? ->]]|[a [? [? [? ->]]]]]; exists a;
  rewrite /energy gram_form_transposed //.
by split=> //; apply/boxP.
Qed.

(** In words: For the enclosing ball on any data, there exist a minimum of the primal and a maximum
    of the dual. The formulas are their constraints, and the equality of their two values. *)
Theorem ball_no_gap (N M : nat) (Phi : 'I_N -> vector M) (nu : real) :
  given (N >= 1)%N -> given (nu > 0) -> given (nu <= 1) ->
  printed (no_gap
    (fun value => exists (c : vector M) (R2 : real) (xi : vector N),
       (forall i, (\sum_j Phi i j * Phi i j) - 2 * (\sum_j Phi i j * c j) + (\sum_j c j ^+ 2)
                  <= R2 + xi i) /\
       (forall i, xi i >= 0) /\
       value = R2 + 1 / (nu * N%:R) * (\sum_i xi i))
    (fun value => exists (a : vector N),
       (\sum_i a i = 1) /\ (forall i, a i >= 0) /\ (forall i, a i <= 1 / (nu * N%:R)) /\
       value = (\sum_i a i * (\sum_j Phi i j * Phi i j))
               - (\sum_i (\sum_j a j * (\sum_k Phi j k * Phi i k)) * a i))).
Proof.
have distance n c : sqnorm (step (Phi n) (-1) c)
                    = dot (Phi n) (Phi n) - 2 * dot (Phi n) c + sqnorm c.
  by rewrite sqnorm_step -[dot (Phi n) (Phi n)]/(sqnorm (Phi n)); linear.
move=> N_gt0 nu_gt0 /(ball_duality Phi N_gt0 nu_gt0)/no_gap_same; apply=> v.
  split=> [[c [R2 [xi [inside ? ->]]]]|[c [R2 [xi [inside [? ->]]]]]]; exists c, R2, xi;
    by split=> // n; have := inside n; rewrite distance.
split=> [[a [/boxP[? ?] ? ->]]|[a [? [? [? ->]]]]]; exists a;
  rewrite /energy [2 * _]mulrC divfK ?nat_neq0 // gram_form_transposed //.
by split=> //; apply/boxP.
Qed.

(** In words: Let each row of $\mathbf S$ pick out one point, and each point have a row. For the
    joint machine on any data, there exist a minimum of the primal and a maximum of the dual. The
    formulas are their constraints, and the equality of their two values. *)
Theorem joint_no_gap (L_c N M : nat) (Psi : 'I_L_c -> vector M) (h : vector L_c)
    (point : 'I_L_c -> 'I_N) (C : real) :
  let S l n : real := (point l == n)%:R in
  (forall n, exists l, point l = n) -> given (C > 0) ->
  printed (no_gap
    (fun value => exists (w : vector M) (xi : vector N),
       (forall i, \sum_j Psi i j * w j >= h i - (\sum_j S i j * xi j)) /\
       value = (\sum_i w i ^+ 2) / 2 + C * (\sum_i xi i))
    (fun value => exists (a : vector L_c),
       (forall i, a i >= 0) /\ (forall i, \sum_j S j i * a j = C) /\
       value = (\sum_i a i * h i) - (\sum_i (\sum_j Psi j i * a j) ^+ 2) / 2)).
Proof.
move=> S each /ltW/(joint_duality Psi h each)/no_gap_same; apply=> v.
  split=> -[w [xi [above ->]]]; exists w, xi;
    by split=> // l; have := above l; rewrite -[\sum_j S l j * _]/(dot _ xi) dot_entry.
have value a : worth Psi h a = \sum_i a i * h i - (\sum_i (\sum_j Psi j i * a j) ^+ 2) / 2.
  congr (_ - _ / _); apply: eq_bigr => d _; congr (_ ^+ 2); exact: dotC.
split=> [[a [? fair ->]]|[a [? [fair ->]]]]; exists a; rewrite value; do ?split=> //;
  by move=> n; rewrite -(fair n); apply: dotC.
Qed.
