;;; zlisp-mode.el --- Editing zlisp  -*- lexical-binding: t -*-

;;; Commentary:

;; A major mode for .zl files, and its server for Eglot.

;;; Code:

(defvar eglot-server-programs)

;;;###autoload
(define-derived-mode zlisp-mode lisp-data-mode "zlisp"
  "Major mode for zlisp sources."
  (setq-local indent-tabs-mode nil)
  (modify-syntax-entry ?\[ "(]")
  (modify-syntax-entry ?\] ")[")
  (font-lock-add-keywords nil '(("^(\\(\\(?:\\sw\\|\\s_\\)+\\)" 1 font-lock-keyword-face))))

;;;###autoload
(add-to-list 'auto-mode-alist '("\\.zl\\'" . zlisp-mode))

(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs '(zlisp-mode "zlisp" "lsp")))

(provide 'zlisp-mode)
;;; zlisp-mode.el ends here
