;;; emacs.el --- Tries zlisp-mode, and Eglot if it is installed  -*- lexical-binding: t -*-

(require 'ert)
(package-initialize)

(find-file "main.zl")
(should (eq major-mode 'zlisp-mode))

(let ((tidy (buffer-string)))
  (while (re-search-forward "^ +" nil t) (replace-match ""))
  (indent-region (point-min) (point-max))
  (should (equal (buffer-string) tidy)))

(when (require 'eglot nil t)
  (setq eglot-sync-connect 120
        eglot-connect-timeout 120)
  (fset 'y-or-n-p #'always)
  (apply #'eglot (eglot--guess-contact))
  (goto-char (point-min))
  (search-forward "{doub")
  (let ((jsonrpc-default-request-timeout 120))
    (eglot-rename "twice"))
  (should (search-forward " total}"))
  (should (string-match-p "Déjà {twice total}" (buffer-string)))
  (with-current-buffer "things.zl"
    (should (string-match-p "(twice 1)" (buffer-string)))))

(message "passed")
