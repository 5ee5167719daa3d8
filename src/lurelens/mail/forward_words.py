"""What mail programs write above a mail that they forward, in their main languages."""

_LABELS = {
    "from": "Отправитель|Від кого|Nadawca|Expeditorul|Šalje|Saatja|送信元|"
    "From|Von|De|Da|Van|Od|Från|Fra|Lähettäjä|Feladó|Kimden|Gönderen|De la|Expéditeur|Mittente|От|"
    "От кого|Від|Από|差出人|送信者|发件人|寄件者|寄件人|보낸 사람|보낸사람|من|מאת|Dari|Từ|จาก",
    "date": "Date|Sent|Datum|Gesendet|Envoyé|Fecha|Enviado|Enviado el|Enviado em|Enviada|Enviada em|Data|"
    "Inviato|Verzonden|Wysłano|Wysłane|Odesláno|Skickat|Sendt|Dato|Lähetetty|Päivämäärä|Päiväys|"
    "Elküldve|Dátum|Gönderildi|Gönderilen|Tarih|Trimis|Dată|Отправлено|Дата|Надіслано|Στάλθηκε|"
    "Ημερομηνία|送信日時|日付|日時|发送时间|日期|时间|寄件日期|보낸 날짜|날짜|تاريخ الإرسال|تم الإرسال|"
    "التاريخ|נשלח|תאריך|Dikirim|Tanggal|Đã gửi|Ngày|ส่ง|วันที่",
    "to": "Destinatarul|Prima|Pre|Saaja|送信先|"
    "To|An|À|A|Pour|Para|Aan|Do|Adresat|Komu|Till|Til|Vastaanottaja|Címzett|Kime|Alıcı|Către|Кому|Προς|"
    "宛先|收件人|收件者|받는 사람|받는사람|إلى|אל|Kepada|Đến|ถึง",
    "cc": "Cc|Kópia|Másolat|Kopie|Kopie (CC)|Copie à|Copia|DW|Kopia|Kopi|Kopio|Másolatot kap|Bilgi|Копия|Копія|Κοιν.|"
    "抄送|副本|참조|نسخة|עותק",
    "reply-to": "Odpověď na|Odgovori na|Vastaus|Válaszcím|Răspuns către|Кому відповісти|"
    "Reply-To|Reply To|Antwort an|Répondre à|Responder a|Responder para|Rispondi a|"
    "Antwoord aan|Antwoord naar|Odpowiedź-do|Odpowiedź do|Svara till|Svar til|Yanıt Adresi|Ответ-Кому|"
    "Обратный адрес|返信先|回复|回复地址",
    "subject": "Subject|Betreff|Objet|Sujet|Asunto|Assunto|Oggetto|Onderwerp|Temat|Předmět|Predmet|Ämne|Emne|Aihe|"
    "Tárgy|Konu|Subiect|Subiectul|Тема|Θέμα|件名|主题|主旨|제목|الموضوع|נושא|Subjek|Perihal|Chủ đề|"
    "Tiêu đề|เรื่อง",
    "other": "Bcc|Importance|Priorität|Wichtigkeit|Importancia|Prioridade|Priorità|Urgentie|Attachments|"
    "Anlagen|Anhänge|Pièces jointes|Datos adjuntos|Anexos|Allegati|Bijlagen|Organization|Organisation|"
    "Важность|重要度|重要性",
}
FIELD_OF_LABEL = {label.lower(): field for field, labels in _LABELS.items() for label in labels.split("|")}

FORWARD_PREFIXES = "fwd?|redir\\.|videresend|wg|tr|rv|enc|i|doorst|pd|vb|vs|vl|ilt|İlt|пересл|転送|转发|轉寄|전달"
REPLY_PREFIXES = "re|aw|antw|sv|odp|r|res|ynt|отв|回复|答复|回覆"
ON_BEHALF_OF = (
    "on behalf of|im auftrag von|de la part de|en nombre de|em nome de|per conto di|namens|w imieniu|от имени"
)
